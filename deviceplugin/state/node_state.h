// Where the plugin's threads record what they learn, and take snapshots from.
#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "deviceplugin/state/assignment_store.h"
#include "deviceplugin/state/snapshot.h"

namespace berth::plugin {

// Each method names the thread that calls it. A change that the reconcile loop must act on wakes
// that loop. The lock is private and never held across I/O; it is taken before the
// AssignmentStore's. Thread-safe.
class NodeState {
 public:
  // A turn of the reconcile loop would compete with the kubelet's calls for the CPU, and be out of
  // date after the next one. So a change that is part of a pod's admission wakes the loop only
  // after `admission_time`.
  explicit NodeState(std::string assignments_file,
                     Clock::duration admission_time = std::chrono::milliseconds(50));

  Snapshot Get() const;
  // Parts of a snapshot, for callers that need no more.
  std::shared_ptr<const MachineSurvey> survey() const;
  bool HasNode() const;
  bool SomePodUses(const std::string& claim) const;

  AssignmentStore& assignments() { return assignments_; }

  // From the watches on the API server.
  void SetNode(const kube::NodeObject& node);
  void NodeDeleted();  // Pods may still run on the machine, so its labels and profile stay.
  void PutPod(const PodPtr& pod);
  void RemovePod(const std::string& kubelet_uid);
  void ReplacePods(const std::vector<PodPtr>& listed);
  void PutVolume(const kube::LocalVolume& volume);
  void RemoveVolume(const std::string& name);
  void ReplaceVolumes(std::map<std::string, kube::LocalVolume> listed);

  // From the reconcile loop.
  void SetSurvey(std::shared_ptr<const MachineSurvey> survey);

  // From that loop, and from the kubelet's calls. It adds to what is known, and forgets the pods
  // that have gone.
  void AddHeldResources(HeldResources held);
  // From the threads that make and measure scratch folders. A null usage or an empty error
  // means none.
  void SetScratchUsage(const std::string& disk, std::shared_ptr<const ScratchUsage> usage);
  void SetVolumeUse(const std::string& disk, std::map<std::string, Amount> use);
  void SetWriteError(const std::string& disk, const std::string& error);

  // From the thread that registers with the kubelet, and from the one that gets SIGTERM.
  void MarkRegistered();
  void MarkStopping();
  void MarkUninstalled();

  // Makes the reconcile loop take a turn after `delay`, although nothing here has changed.
  void Wake(Clock::duration delay);
  // Returns whether there has been a change since the last call, and waits for one until
  // `deadline`. Only the reconcile loop calls this.
  bool WaitForChange(Clock::time_point deadline, const std::stop_token& stop);

 private:
  void WakeLocked(Clock::duration delay = {});

  const Clock::duration admission_time_;
  AssignmentStore assignments_;
  mutable std::mutex mutex_;
  std::condition_variable_any changes_;
  Clock::time_point turn_due_ = Clock::time_point::max();
  bool registered_ = false;
  bool stopping_ = false;
  Snapshot facts_;  // Get() adds the assignments and `serving`.
};

}  // namespace berth::plugin
