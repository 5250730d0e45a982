// Follows each pod's I/O counters, and reads as few of them as it can.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "deviceplugin/host/machine.h"
#include "deviceplugin/report/pod_use.h"

namespace berth::plugin {

// A disk whose I/O is measured.
struct MeteredDisk {
  const HostDisk* disk;
  Io slack;  // So little I/O that it does not matter whose it is, or in which sample it counts.

  // How far the disk's counters have risen between two readings of one source.
  Io Gain(const IoByDevice& now, const IoByDevice& then) const;
  bool Matters(const Io& gain) const;
};

// The parent cgroup of all pods counts what each of them does. So a sample reads the pods that were
// busy at their last reading, and the others only once the parent has counted more than the disk's
// slack that no reading explains. Not thread-safe.
class PodIoTracker {
 public:
  struct Change {
    const PodCharges* pod;
    IoByDevice now;
    IoByDevice then;
    bool first;  // The pod was not read before, so this is all that it has done since it started.
  };

  // Returns the pods whose counters have moved. `now` and `then` are the parent's counters at this
  // sample and at the last one.
  std::vector<Change> Sample(const Cgroups& cgroups, const PodUse& pods,
                             const std::vector<MeteredDisk>& disks, const IoByDevice& now,
                             const IoByDevice& then);

 private:
  struct Counters {
    IoByDevice io;
    bool busy = false;
    std::int64_t listed = 0;  // The last sample that had the pod,
    std::int64_t read = 0;    // and the last that read it.
  };

  std::int64_t sample_ = 0;
  std::map<std::string, Counters> pods_;   // By cgroup.
  std::map<std::string, Io> unexplained_;  // By disk id.
};

}  // namespace berth::plugin
