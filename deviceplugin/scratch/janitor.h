// Measures scratch folders, and clears up after pods that are gone.
#pragma once

#include <future>

#include "deviceplugin/cluster.h"
#include "deviceplugin/kubelet/kubelet.h"
#include "deviceplugin/scratch/folders.h"

namespace berth::plugin {

// A folder or an assignment goes only on positive evidence: the API server has shown that its pod
// was deleted or has ended, and the pod has no cgroup. Not thread-safe; a sweep can take long, so
// it gets a thread of its own.
class Janitor {
 public:
  // How long no pod must hold its slot before a folder that never had a known owner is removed. The
  // kubelet lists few pods for a while after it starts.
  static constexpr std::chrono::minutes kUnclaimedFor{10};
  // A disk whose free space has not moved is measured only this often, for a folder that has taken
  // exactly what another gave up.
  static constexpr std::chrono::seconds kWalkAnyway{30};
  static constexpr std::chrono::seconds kProbePatience{2};

  Janitor(NodeState& state, Kubelet& kubelet, const PodSource& source)
      : state_(state), kubelet_(kubelet), source_(source) {}

  void Sweep(Clock::time_point now, const std::stop_token& stop = {});

 private:
  struct Found {
    const HostDisk* disk;
    ScratchArea area;
    std::vector<ScratchFolder> folders;
  };
  struct Walk {
    Clock::time_point at;
    Amount free = 0;
    std::size_t folders = 0;
  };
  struct PendingProbe {
    std::future<absl::Status> result;
    Clock::time_point started = Clock::now();
  };
  // Names the owners of anonymous folders, and returns the names of those that are abandoned.
  std::set<std::string> Claim(const Snapshot& snapshot, std::vector<Found>& disks,
                              Clock::time_point now);
  std::set<std::string> Departed(const Snapshot& snapshot, const std::vector<Found>& disks) const;
  // Clears the disk's write error once it takes a folder. False while the disk hangs, which in time
  // becomes a write error.
  bool Probe(const Found& found);
  bool Remove(const Found& found, const ScratchFolder& folder, const std::stop_token& stop);
  absl::StatusOr<ScratchSurvey> Measure(const Snapshot& snapshot, const Found& found,
                                        const std::vector<const ScratchFolder*>& folders,
                                        Clock::time_point now, const std::stop_token& stop);

  NodeState& state_;
  Kubelet& kubelet_;
  const PodSource& source_;
  std::map<std::string, Clock::time_point> unclaimed_since_;
  std::map<std::string, Walk> walks_;           // The latest, by disk id.
  std::map<std::string, PendingProbe> probes_;  // By disk id.
  std::string last_error_;
};

}  // namespace berth::plugin
