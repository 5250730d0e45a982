#include "deviceplugin/state/node_state.h"

#include <utility>

namespace berth::plugin {

NodeState::NodeState(std::string assignments_file)
    : assignments_(std::move(assignments_file), [this] { Wake(); }) {}

Snapshot NodeState::Get() const {
  const std::lock_guard lock(mutex_);
  Snapshot snapshot = facts_;
  snapshot.assignments = assignments_.All();
  snapshot.serving = registered_ && !stopping_;
  return snapshot;
}

std::shared_ptr<const MachineSurvey> NodeState::survey() const {
  const std::lock_guard lock(mutex_);
  return facts_.survey;
}

bool NodeState::HasNode() const {
  const std::lock_guard lock(mutex_);
  return facts_.node.has_value();
}

bool NodeState::SomePodUses(const std::string& claim) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(facts_.pods, [&](const auto& entry) {
    return entry.second->phase == kube::Pod::Phase::kRunning &&
           std::ranges::count(entry.second->demand.claims, claim) != 0;
  });
}

void NodeState::SetNode(const kube::NodeObject& node) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(facts_.node, node) != node) WakeLocked();
}

void NodeState::NodeDeleted() {
  const std::lock_guard lock(mutex_);
  if (facts_.node) facts_.node->uid.clear();
  WakeLocked();
}

void NodeState::PutPod(const PodPtr& pod) {
  const std::lock_guard lock(mutex_);
  PodPtr& known = facts_.pods[pod->kubelet_uid];
  // Most updates are to parts of the status that Berth does not keep.
  if (known && *known == *pod) return;
  known = pod;
  assignments_.PodUpdated(pod);
  WakeLocked();
}

void NodeState::RemovePod(const std::string& kubelet_uid) {
  const std::lock_guard lock(mutex_);
  facts_.pods.erase(kubelet_uid);
  assignments_.PodDeleted(kubelet_uid);
  WakeLocked();
}

void NodeState::ReplacePods(const std::vector<PodPtr>& listed) {
  const std::lock_guard lock(mutex_);
  const std::map<std::string, PodPtr> before = std::exchange(facts_.pods, {});
  for (const PodPtr& pod : listed) {
    facts_.pods[pod->kubelet_uid] = pod;
    assignments_.PodUpdated(pod);
  }
  for (const auto& [uid, pod] : before) {
    if (!facts_.pods.contains(uid)) assignments_.PodDeleted(uid);
  }
  WakeLocked();
}

void NodeState::PutVolume(const kube::LocalVolume& volume) {
  const std::lock_guard lock(mutex_);
  facts_.volumes[volume.volume.name] = volume;
  WakeLocked();
}

void NodeState::RemoveVolume(const std::string& name) {
  const std::lock_guard lock(mutex_);
  facts_.volumes.erase(name);
}

void NodeState::ReplaceVolumes(std::map<std::string, kube::LocalVolume> listed) {
  const std::lock_guard lock(mutex_);
  facts_.volumes = std::move(listed);
  facts_.volumes_listed = true;
  WakeLocked();
}

void NodeState::SetSurvey(std::shared_ptr<const MachineSurvey> survey) {
  const std::lock_guard lock(mutex_);
  facts_.survey = std::move(survey);
}

void NodeState::SetScratchUsage(const std::string& disk, std::optional<ScratchUsage> usage) {
  const std::lock_guard lock(mutex_);
  if (usage) {
    facts_.scratch[disk] = *std::move(usage);
  } else {
    facts_.scratch.erase(disk);
  }
}

void NodeState::SetWriteError(const std::string& disk, const std::string& error) {
  const std::lock_guard lock(mutex_);
  const bool changed = error.empty() ? facts_.write_errors.erase(disk) != 0
                                     : facts_.write_errors.try_emplace(disk, error).second;
  if (changed) WakeLocked();
}

void NodeState::MarkRegistered() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(registered_, true)) WakeLocked();
}

void NodeState::MarkStopping() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  WakeLocked();
}

void NodeState::Wake() {
  const std::lock_guard lock(mutex_);
  WakeLocked();
}

void NodeState::WakeLocked() {
  changed_ = true;
  changes_.notify_all();
}

bool NodeState::WaitForChange(Clock::time_point deadline, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changes_.wait_until(lock, stop, deadline, [this] { return changed_; });
  return std::exchange(changed_, false);
}

}  // namespace berth::plugin
