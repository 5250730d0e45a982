// Decides which spare pods have to go. It does no I/O: the report lists them, and the extender
// evicts them.
#pragma once

#include <deque>

#include "deviceplugin/report/load_meter.h"
#include "deviceplugin/spare/use_reader.h"

namespace berth::plugin {

// Each Watch method replaces the pods that are listed for its own reason. Not thread-safe.
class Reclaimer {
 public:
  // An eviction takes a few seconds, so the ordinary pods' memory counts as it will be after this
  // long, if it goes on growing as it does.
  static constexpr std::chrono::seconds kLookAhead{5};

  // Call this first in each turn. It counts the listed pods that have gone or are going.
  void NotePods(const Scene& scene);
  // Lists pods while a pool is fuller than halfway from the memory target to its size.
  void WatchMemory(const Scene& scene, const MemoryUse& use);
  // Lists the pods that have had next to no CPU for `starved_after`, while none was left for them.
  void WatchCpu(const Scene& scene, const PoolUse& use);
  // Lists pods whose unrequested use of a disk breaks an ordinary pod's reservation there.
  void WatchDisks(const Scene& scene, const LoadMeter& meter);
  void Apply(Report& report) const;

 private:
  struct Listing {
    std::string message;  // It stays as it was at first, so that the report does too.
    Clock::time_point since;
    bool going = false;  // The pod is terminating, and has been counted if it is to be.
  };
  using Listings = std::map<std::string, Listing>;  // By UID.
  // Some pool lacks `amount`, and the end of a pod would give it `relief`.
  struct Lack {
    Amount amount = 0;
    Amount least_relief = 0;  // No pod goes for less.
    absl::FunctionRef<Amount(const PlacedPod&)> relief;
    std::string message;
  };

  // Adds pods to `chosen` until those in it make up for the lack, or none is left.
  void Choose(const Scene& scene, Reclaim::Reason reason, const Lack& lack, Listings& chosen);
  Amount GrowthAhead(int pool, Amount held, Clock::time_point now);

  std::map<Reclaim::Reason, Listings> listed_;
  // By UID: when a pod was last found to have stayed although it was listed.
  std::map<std::string, Clock::time_point> passed_over_;
  std::map<std::string, Amount> taken_back_;
  // By pool: what ordinary pods have held in the last seconds.
  std::map<int, std::deque<std::pair<Clock::time_point, Amount>>> held_;
  std::map<std::string, Clock::time_point> starved_since_;
  std::map<AccountKey, int> broken_for_;  // In samples.
};

}  // namespace berth::plugin
