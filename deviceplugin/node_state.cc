#include "deviceplugin/node_state.h"

#include <utility>

namespace berth::plugin {

std::vector<PodPtr> Snapshot::LivePods() const {
  std::vector<PodPtr> live;
  for (const auto& [uid, pod] : pods) {
    if (pod->phase != kube::Pod::Phase::kEnded) live.push_back(pod);
  }
  for (const auto& [uid, assignment] : assignments) {
    if (assignment.pod && !assignment.gone && !pods.contains(uid)) live.push_back(assignment.pod);
  }
  return live;
}

PodPtr Snapshot::Named(const std::string& key) const {
  const std::string_view name = std::string_view(key).substr(key.find('/') + 1);
  for (const auto& [uid, pod] : pods) {
    if (pod->name == name && pod->Key() == key) return pod;
  }
  return nullptr;
}

const Assignment* Snapshot::AssignmentOf(const kube::Pod& pod) const {
  const auto found = assignments.find(pod.kubelet_uid);
  return found == assignments.end() ? nullptr : &found->second;
}

void Snapshot::PutPod(PodPtr pod) {
  if (const auto found = assignments.find(pod->kubelet_uid); found != assignments.end()) {
    found->second.pod = pod;
    found->second.gone = pod->phase == kube::Pod::Phase::kEnded;
  }
  PodPtr& place = pods[pod->kubelet_uid];
  place = std::move(pod);
}

void Snapshot::RemovePod(const std::string& kubelet_uid) {
  if (const auto found = assignments.find(kubelet_uid); found != assignments.end()) {
    found->second.gone = true;
  }
  pods.erase(kubelet_uid);
}

void Snapshot::ReplacePods(const std::vector<PodPtr>& listed) {
  for (const auto& [uid, pod] : std::exchange(pods, {})) RemovePod(uid);
  for (const PodPtr& pod : listed) PutPod(pod);
}

Snapshot NodeState::Get() const {
  const std::lock_guard lock(mutex_);
  return snapshot_;
}

void NodeState::Change(absl::FunctionRef<void(Snapshot&)> change) {
  const std::lock_guard lock(mutex_);
  change(snapshot_);
  changed_ = true;
  changes_.notify_all();
}

bool NodeState::WaitForChange(Clock::time_point deadline, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changes_.wait_until(lock, stop, deadline, [this] { return changed_; });
  return std::exchange(changed_, false);
}

}  // namespace berth::plugin
