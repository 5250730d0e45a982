#include "deviceplugin/state/node_state.h"

#include <utility>

namespace berth::plugin {

NodeState::NodeState(std::string assignments_file, Clock::duration admission_time)
    : admission_time_(admission_time),
      assignments_(std::move(assignments_file), [this] { Wake(admission_time_); }) {}

Snapshot NodeState::Get() const {
  const std::lock_guard lock(mutex_);
  Snapshot snapshot = facts_;
  snapshot.assignments = assignments_.All();
  snapshot.taken_at = Clock::now();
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
  return std::ranges::any_of(*facts_.pods, [&](const auto& entry) {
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
  const auto known = facts_.pods->find(pod->kubelet_uid);
  // Most updates are to parts of the status that Berth does not keep.
  if (known != facts_.pods->end() && *known->second == *pod) return;
  PodsByUid pods = *facts_.pods;
  pods[pod->kubelet_uid] = pod;
  facts_.pods = std::make_shared<const PodsByUid>(std::move(pods));
  assignments_.PodUpdated(pod);
  WakeLocked(AwaitsSlots(*pod) ? admission_time_ : Clock::duration());
}

void NodeState::RemovePod(const std::string& kubelet_uid) {
  const std::lock_guard lock(mutex_);
  PodsByUid pods = *facts_.pods;
  pods.erase(kubelet_uid);
  facts_.pods = std::make_shared<const PodsByUid>(std::move(pods));
  assignments_.PodDeleted(kubelet_uid);
  WakeLocked();
}

void NodeState::ReplacePods(const std::vector<PodPtr>& listed) {
  const std::lock_guard lock(mutex_);
  PodsByUid pods;
  for (const PodPtr& pod : listed) {
    pods[pod->kubelet_uid] = pod;
    assignments_.PodUpdated(pod);
  }
  if (!facts_.ran_before) {
    std::set<std::string> running;
    for (const auto& [uid, pod] : pods) {
      if (pod->demand.claims_inferred && pod->phase == kube::Pod::Phase::kRunning)
        running.insert(uid);
    }
    facts_.ran_before = std::make_shared<const std::set<std::string>>(std::move(running));
  }
  for (const auto& [uid, pod] : *facts_.pods) {
    if (!pods.contains(uid)) assignments_.PodDeleted(uid);
  }
  facts_.pods = std::make_shared<const PodsByUid>(std::move(pods));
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

void NodeState::AddHeldResources(HeldResources held) {
  const std::lock_guard lock(mutex_);
  for (const auto& [uid, resources] : *facts_.held) {
    const auto pod = facts_.pods->find(uid);
    if (pod != facts_.pods->end() && pod->second->phase != kube::Pod::Phase::kEnded)
      held.try_emplace(uid, resources);
  }
  if (held != *facts_.held) facts_.held = std::make_shared<const HeldResources>(std::move(held));
}

void NodeState::SetScratchUsage(const std::string& disk,
                                std::shared_ptr<const ScratchUsage> usage) {
  const std::lock_guard lock(mutex_);
  if (usage) {
    facts_.scratch[disk] = std::move(usage);
  } else {
    facts_.scratch.erase(disk);
  }
}

void NodeState::SetVolumeUse(const std::string& disk, std::map<std::string, Amount> use) {
  const std::lock_guard lock(mutex_);
  facts_.volume_use.erase(disk);
  if (use.empty()) return;
  facts_.volume_use[disk] = std::make_shared<const std::map<std::string, Amount>>(std::move(use));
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

void NodeState::MarkUninstalled() {
  const std::lock_guard lock(mutex_);
  facts_.uninstalled = true;
  WakeLocked();
}

void NodeState::Wake(Clock::duration delay) {
  const std::lock_guard lock(mutex_);
  WakeLocked(delay);
}

void NodeState::WakeLocked(Clock::duration delay) {
  const Clock::time_point due = Clock::now() + delay;
  if (due >= turn_due_) return;
  turn_due_ = due;
  changes_.notify_all();
}

bool NodeState::WaitForChange(Clock::time_point deadline, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  for (bool moved = true; moved;) {
    const Clock::time_point due = turn_due_;
    moved =
        changes_.wait_until(lock, stop, std::min(deadline, due), [&] { return turn_due_ != due; });
  }
  if (Clock::now() < turn_due_) return false;
  turn_due_ = Clock::time_point::max();
  return true;
}

}  // namespace berth::plugin
