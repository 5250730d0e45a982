#include "deviceplugin/state/snapshot.h"

namespace berth::plugin {

std::vector<PodPtr> Snapshot::LivePods() const {
  std::vector<PodPtr> live;
  for (const auto& [uid, pod] : pods) {
    if (pod->phase != kube::Pod::Phase::kEnded) live.push_back(pod);
  }
  for (const auto& [uid, assignment] : *assignments) {
    if (assignment.pod && !assignment.gone && !pods.contains(uid)) live.push_back(assignment.pod);
  }
  return live;
}

PodPtr Snapshot::FindPod(const std::string& key) const {
  const std::string_view name = std::string_view(key).substr(key.find('/') + 1);
  for (const auto& [uid, pod] : pods) {
    if (pod->name == name && pod->Key() == key) return pod;
  }
  return nullptr;
}

const Assignment* Snapshot::AssignmentOf(const kube::Pod& pod) const {
  const auto found = assignments->find(pod.kubelet_uid);
  return found == assignments->end() ? nullptr : &found->second;
}

Snapshot Snapshot::WithPods(const std::vector<PodPtr>& listed) const {
  Snapshot newer = *this;
  newer.pods.clear();
  for (const PodPtr& pod : listed) newer.pods[pod->kubelet_uid] = pod;
  Assignments copy = *assignments;
  for (auto& [uid, assignment] : copy) assignment.gone |= !newer.pods.contains(uid);
  newer.assignments = std::make_shared<const Assignments>(std::move(copy));
  return newer;
}

}  // namespace berth::plugin
