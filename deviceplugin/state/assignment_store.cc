#include "deviceplugin/state/assignment_store.h"

#include <utility>

#include "support/log.h"

namespace berth::plugin {

// The file need not survive a power cut, since the pods that hold slots do not. So admission does
// not wait for the disk to flush it.
AssignmentStore::AssignmentStore(std::string file, std::function<void()> changed)
    : file_(std::move(file), Durability::kProcessCrash), changed_(std::move(changed)) {
  const absl::StatusOr<std::string> text = file_.Read();
  absl::StatusOr<Assignments> saved = text.ok() ? DecodeAssignments(*text) : text.status();
  if (saved.ok()) {
    assignments_ = *std::move(saved);
    for (auto& [uid, assignment] : assignments_) assignment.cores_decided = true;
  } else if (!absl::IsNotFound(saved.status())) {
    LogWarn("rebuilding assignments.json from the kubelet: {}", Message(saved.status()));
  }
}

void AssignmentStore::MarkDirty() {
  dirty_ = true;
  shared_.reset();
}

std::shared_ptr<const Assignments> AssignmentStore::All() const {
  const std::lock_guard lock(mutex_);
  if (!shared_) shared_ = std::make_shared<const Assignments>(assignments_);
  return shared_;
}

bool AssignmentStore::Has(const std::string& uid) const {
  const std::lock_guard lock(mutex_);
  return assignments_.contains(uid);
}

std::optional<std::string> AssignmentStore::DiskPath(const std::string& uid,
                                                     const std::string& disk) const {
  const std::lock_guard lock(mutex_);
  const auto found = assignments_.find(uid);
  if (found == assignments_.end() || !found->second.disk_paths.contains(disk)) return std::nullopt;
  return found->second.disk_paths.at(disk);
}

std::vector<PodPtr> AssignmentStore::Holders(Scope kind, const SlotIds& ids) const {
  const std::lock_guard lock(mutex_);
  std::vector<PodPtr> holders;
  for (const auto& [uid, assignment] : assignments_) {
    const SlotIds& held = assignment.slots[kind];
    if (assignment.pod && !assignment.gone &&
        std::includes(held.begin(), held.end(), ids.begin(), ids.end())) {
      holders.push_back(assignment.pod);
    }
  }
  return holders;
}

void AssignmentStore::Assign(const PodPtr& pod, const Placement& placement,
                             const IdSet& exclusive_cpus) {
  const std::lock_guard lock(mutex_);
  for (auto& [uid, other] : assignments_)
    other.exclusive_cpus = Without(std::move(other.exclusive_cpus), exclusive_cpus);
  Assignment& assignment =
      assignments_.try_emplace(pod->kubelet_uid, Assignment{.placement = placement, .pod = pod})
          .first->second;
  assignment.placement.numa_nodes = placement.numa_nodes;
  assignment.placement.possible = placement.possible;
  assignment.exclusive_cpus = exclusive_cpus;
  assignment.cores_decided = true;
  MarkDirty();
}

Placement AssignmentStore::HoldSlots(const PodPtr& pod, Scope kind, const SlotIds& ids) {
  std::unique_lock lock(mutex_);
  Assignment& assignment = assignments_[pod->kubelet_uid];
  if (!assignment.pod) assignment.pod = pod;
  assignment.Hold(kind, ids);
  MarkDirty();
  Placement placement = assignment.placement;
  lock.unlock();
  changed_();
  return placement;
}

void AssignmentStore::ReleaseSlots(Scope kind, const SlotIds& ids) {
  std::unique_lock lock(mutex_);
  for (auto& [uid, assignment] : assignments_) {
    for (const std::string& id : ids) assignment.slots[kind].erase(id);
  }
  MarkDirty();
  lock.unlock();
  changed_();
}

void AssignmentStore::Adopt(const Assignments& adopted) {
  const std::lock_guard lock(mutex_);
  for (const auto& [uid, found] : adopted) {
    Assignment& assignment = assignments_.try_emplace(uid, found).first->second;
    for (const Scope kind : kPoolKinds) assignment.Hold(kind, found.slots[kind]);
    MarkDirty();
  }
}

void AssignmentStore::RecordDiskPaths(const std::map<std::string, std::string>& paths) {
  const std::lock_guard lock(mutex_);
  for (auto& [uid, assignment] : assignments_) {
    for (const std::string& id : assignment.placement.disks) {
      const auto path = paths.find(id);
      if (path != paths.end() && assignment.disk_paths.insert(*path).second) MarkDirty();
    }
  }
}

void AssignmentStore::RecordVolumeDisks(const std::string& uid,
                                        const std::vector<std::string>& disks) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(assignments_[uid].placement.volume_disks, disks) != disks) MarkDirty();
}

void AssignmentStore::Forget(const std::string& uid) {
  std::unique_lock lock(mutex_);
  assignments_.erase(uid);
  MarkDirty();
  lock.unlock();
  changed_();
}

void AssignmentStore::PodUpdated(const PodPtr& pod) {
  const std::lock_guard lock(mutex_);
  if (const auto found = assignments_.find(pod->kubelet_uid); found != assignments_.end()) {
    found->second.pod = pod;
    found->second.gone = pod->phase == kube::Pod::Phase::kEnded;
    shared_.reset();
  }
}

void AssignmentStore::PodDeleted(const std::string& uid) {
  const std::lock_guard lock(mutex_);
  if (const auto found = assignments_.find(uid); found != assignments_.end()) {
    found->second.gone = true;
    shared_.reset();
  }
}

void AssignmentStore::Save() {
  file_.Save([this] {
    const std::lock_guard lock(mutex_);
    if (std::exchange(dirty_, false)) encoded_ = EncodeAssignments(assignments_);
    return encoded_;
  });
}

}  // namespace berth::plugin
