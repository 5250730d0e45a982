// The one owner of this node's assignments, in memory and in assignments.json.
#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "deviceplugin/state/assignment.h"
#include "deviceplugin/state/state_file.h"

namespace berth::plugin {

// An assignment's life:
//
//   Assign() or Adopt() -> HoldSlots(), for each container -> the pod ends -> Forget()
//
// Changes are made in memory, under a lock that is never held across I/O. Save() writes them.
// Thread-safe.
class AssignmentStore {
 public:
  // Loads `file`. If it is unreadable the store starts empty, and adoption fills it again.
  // `changed` is called, without the lock, after each change that the reconcile loop must act on.
  AssignmentStore(std::string file, std::function<void()> changed);

  // A copy that never changes. Callers share it until the store next does.
  std::shared_ptr<const Assignments> All() const;
  bool Has(const std::string& uid) const;
  // Where a pod's disk was mounted when the pod got its folder there, if that is known.
  std::optional<std::string> DiskPath(const std::string& uid, const std::string& disk) const;
  // The pods that hold all of `ids` and have not ended. There can be two, since the kubelet gives
  // out the ids of a pod that was deleted by force while that pod is still running.
  std::vector<PodPtr> Holders(Scope kind, const SlotIds& ids) const;

  // Records where a pod goes. A pod that has an assignment already keeps its disks and slots, and
  // only its pin moves. `exclusive_cpus` are taken from any pod that had them, which has ended.
  void Assign(const PodPtr& pod, const Placement& placement, const IdSet& exclusive_cpus);
  // Records ids that the kubelet has given to a pod, and returns its corrected placement.
  Placement HoldSlots(const PodPtr& pod, Scope kind, const SlotIds& ids);
  // Records that `ids` have gone to a pod that is not known, so that it is not mistaken for the
  // pod that held them before.
  void ReleaseSlots(Scope kind, const SlotIds& ids);
  // Takes over assignments that were worked out for pods that are running already. A pod that has
  // an assignment keeps it, and only gains the slots.
  void Adopt(const Assignments& adopted);
  // `paths` has the path of each disk, by id. A path that an assignment has already is kept.
  void RecordDiskPaths(const std::map<std::string, std::string>& paths);
  // Remembers on which disks a pod's volumes are charged. It makes an assignment if there is none.
  void RecordVolumeDisks(const std::string& uid, const std::vector<std::string>& disks);
  // Drops the assignment of a pod that is gone and has left no scratch folder.
  void Forget(const std::string& uid);

  // News from the API server about a pod, which need not have an assignment.
  void PodUpdated(const PodPtr& pod);
  void PodDeleted(const std::string& uid);

  // Writes the file if it is out of date. It waits for at most a second, and logs a failure.
  void Save();

 private:
  // Call this, with the lock held, after each change to what is saved.
  void MarkDirty();

  StateFile file_;
  const std::function<void()> changed_;
  mutable std::mutex mutex_;
  Assignments assignments_;
  mutable std::shared_ptr<const Assignments> shared_;  // What All() returns. Null after any change.
  bool dirty_ = true;                                  // Whether `encoded_` is out of date.
  std::string encoded_;                                // The file's contents.
};

}  // namespace berth::plugin
