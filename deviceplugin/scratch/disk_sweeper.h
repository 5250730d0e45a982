// Looks after the scratch folders of one disk: removes those of pods that are gone, and measures
// the rest.
#pragma once

#include <atomic>

#include "deviceplugin/cluster/pod_source.h"
#include "deviceplugin/kubelet/pod_resources.h"
#include "deviceplugin/scratch/folders.h"
#include "deviceplugin/state/node_state.h"

namespace berth::plugin {

// A sweep can take minutes, or hang with the disk. It holds no lock meanwhile. Only one thread at a
// time may call Sweep().
class DiskSweeper {
 public:
  // A folder whose owner was never known is removed once no pod has held its slot for this long.
  // The kubelet lists only some of its pods for a while after it starts.
  static constexpr std::chrono::minutes kUnclaimedFor{10};
  // While a disk's free space and inodes do not move, its folders are measured only this often.
  // That catches a folder that has grown by exactly what another gave up.
  static constexpr std::chrono::seconds kWalkAnyway{30};

  DiskSweeper(NodeState& state, PodResourcesApi& kubelet, const PodSource& source)
      : state_(state), kubelet_(kubelet), source_(source) {}

  // Records the disk's usage in the state. Returns the pods that are gone and have nothing left on
  // this disk.
  std::set<std::string> Sweep(const HostPaths& host, const HostDisk& disk, Clock::time_point now,
                              const std::stop_token& stop);

  // Whether the current sweep has waited too long for the disk to take a folder. Thread-safe.
  bool Hangs() const { return Clock::now() - probing_since_.load() >= kDiskHangsAfter; }

 private:
  // Finds out whether the disk takes a folder, and clears its write error if so. On a frozen disk
  // it returns after the thaw.
  void Probe(const std::string& disk, const ScratchArea& area);
  void NameOwners(const Snapshot& snapshot, const ScratchArea& area,
                  std::vector<ScratchFolder>& folders);
  // Returns the names of the folders with no owner whose slot has long been free.
  std::set<std::string> Abandoned(const std::vector<ScratchFolder>& folders, Clock::time_point now);
  std::set<std::string> Departed(const std::string& disk, const std::vector<ScratchFolder>& folders,
                                 const Snapshot& snapshot) const;
  absl::Status Measure(const std::string& path, const ScratchArea& area,
                       const std::vector<ScratchFolder>& folders, Clock::time_point now,
                       const std::stop_token& stop);

  NodeState& state_;
  PodResourcesApi& kubelet_;
  const PodSource& source_;
  std::atomic<Clock::time_point> probing_since_ = Clock::time_point::max();
  std::map<std::string, Clock::time_point> unclaimed_since_;  // By folder name.

  // The latest walk over the folders, and the state of the disk when it began.
  std::shared_ptr<const ScratchUsage> usage_;
  Clock::time_point walked_at_;
  Space walked_space_;
  std::vector<std::string> walked_folders_;
  Clock::time_point rest_until_;  // After a slow walk, the next one waits until then.

  // The file system's reserve for root. It can be measured only while other users have free space.
  std::optional<Amount> root_reserve_;
  FaultLog log_;
};

}  // namespace berth::plugin
