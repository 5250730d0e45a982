// What the plugin's threads share.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "deviceplugin/assignment.h"
#include "deviceplugin/host/machine.h"
#include "kube/objects/node_object.h"
#include "kube/objects/volume_objects.h"

namespace berth::plugin {

using Clock = std::chrono::steady_clock;

// The result of the latest look at the machine.
struct Outlook {
  Policy policy;
  Profile profile;
  Machine machine;
  Report report;  // With load, and without anything about pods.
};

// One disk's scratch folders, measured together with its free space.
struct ScratchSurvey {
  Space space;
  std::map<std::string, Amount> bytes;  // By owner; a folder with no known owner by its own name.
};

struct Snapshot {
  std::optional<kube::NodeObject> node;
  std::map<std::string, PodPtr> pods;                // By Pod::kubelet_uid; ended ones too.
  std::map<std::string, kube::LocalVolume> volumes;  // Those that this node can mount.
  bool volumes_listed = false;
  Assignments assignments;
  std::map<std::string, ScratchSurvey> scratch;     // By disk id.
  std::map<std::string, std::string> write_errors;  // Likewise; see HostDisk::write_error.
  std::shared_ptr<const Outlook> outlook;           // Set before the kubelet can call.

  // The pods that count against the node: those that have not ended, and those that the kubelet has
  // admitted before the watch has shown them.
  std::vector<PodPtr> LivePods() const;
  PodPtr Named(const std::string& key) const;
  const Assignment* AssignmentOf(const kube::Pod& pod) const;

  void PutPod(PodPtr pod);
  void RemovePod(const std::string& kubelet_uid);
  // `listed` is a whole, current list.
  void ReplacePods(const std::vector<PodPtr>& listed);
};

// Thread-safe. Readers work on a copy, so the lock is never held across I/O.
class NodeState {
 public:
  Snapshot Get() const;

  template <typename Visit>
  auto With(Visit visit) {
    const std::lock_guard lock(mutex_);
    return visit(snapshot_);
  }
  // With(), and then wakes the reconcile loop.
  void Change(absl::FunctionRef<void(Snapshot&)> change);
  // Whether there has been a Change() since the last call; waits for one until `deadline`.
  bool WaitForChange(Clock::time_point deadline, const std::stop_token& stop);

 private:
  mutable std::mutex mutex_;
  std::condition_variable_any changes_;
  bool changed_ = false;
  Snapshot snapshot_;
};

}  // namespace berth::plugin
