// Makes the node ready for a pod's containers: its scratch folders, its pin and its disk limits. It
// knows nothing of the device plugin API, so it can serve any pod that has a placement.
#pragma once

#include "deviceplugin/enforcement/enforcer.h"
#include "deviceplugin/host/io_queue.h"
#include "deviceplugin/scratch/folders.h"
#include "deviceplugin/state/node_state.h"

namespace berth::plugin {

// Folders are made in the background, in one queue for each disk. So a frozen disk holds up only
// the pods that are placed on it. Thread-safe; the lock is never held across I/O.
class PodPreparer {
 public:
  // `folder_timeout` is how long AwaitFolder() waits before it reports the disk as hanging.
  PodPreparer(NodeState& state, Enforcer& enforcer,
              std::chrono::milliseconds folder_timeout = kDiskHangsAfter)
      : state_(state), enforcer_(enforcer), folder_timeout_(folder_timeout) {}

  // Starts to make a folder on a disk, and returns its path on the host without waiting. Fails only
  // if the plugin does not know the disk. On a disk that is unmounted, nothing is made yet.
  absl::StatusOr<std::string> StartFolder(const std::string& disk, const ScratchFolder& folder);

  // Returns OK once the folder exists on its disk. After an error, the container must not start:
  // the runtime would make the missing folder itself, perhaps on the boot disk. If the folder's
  // name is not known, pass an empty one, and only the disk is checked.
  absl::Status AwaitFolder(const std::string& disk, const ScratchFolder& folder);

  // Writes the pin and the disk limits of the pods' cgroups. Returns an error if a pin is wanted
  // and not in force. Of several pods, those that have no cgroup any more are passed over.
  absl::Status ApplyCgroups(const std::vector<PodPtr>& pods);

 private:
  // Returns the job that is making the folder, and starts one if there is none.
  std::shared_future<absl::Status> Make(const MachineSurvey& survey, const HostDisk& disk,
                                        const ScratchFolder& folder);
  bool IsBeingMade(const std::string& disk, const ScratchFolder& folder);
  bool IsUnderAnotherPath(const HostDisk& disk, const ScratchFolder& folder) const;
  absl::Status CheckUnknownDisk(const std::string& disk) const;

  NodeState& state_;
  Enforcer& enforcer_;
  const std::chrono::milliseconds folder_timeout_;

  std::mutex mutex_;                       // Guards these two.
  std::map<std::string, IoQueue> queues_;  // By disk id.
  // By disk id and folder name. Jobs that have ended are dropped when the next one starts.
  std::map<std::pair<std::string, std::string>, std::shared_future<absl::Status>> jobs_;
};

}  // namespace berth::plugin
