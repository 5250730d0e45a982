// Notices broken reservations: NUMA nodes and disks that load has left with less than their pods
// reserved.
#pragma once

#include "core/model/node.h"
#include "deviceplugin/report/load_meter.h"

namespace berth::plugin {

// A shortfall is reported once `riseSamples` samples in a row have shown it, and until the damped
// figures, or more than `fallSamples` samples in a row, no longer do. It must be larger than the
// dead zone. Not thread-safe.
class ShortfallTracker {
 public:
  // An eviction needs this many more samples in a row than a report does, up to the latest one.
  static constexpr int kMoreSamplesToEvict = 2;

  // Call this after each sample of `meter`. `node` has the pods charged.
  void Sample(const LoadMeter& meter, const Node& node, const Damping& damping);
  // Adds the shortfalls and their condition to `report`, which has the damped load.
  void Apply(const Node& node, const Profile& profile, const Damping& damping, Report& report);

 private:
  struct Track {
    int streak = 0;  // How many of the latest samples in a row showed a shortfall.
    int calm = 0;    // How many showed none.
    bool reported = false;
    bool certain = false;  // The latest sample left no doubt about whose load it is.
    std::map<std::string, Amount> excess;
  };
  std::map<AccountKey, Track> tracks_;
};

}  // namespace berth::plugin
