#include "deviceplugin/state/snapshot.h"

namespace berth::plugin {

std::vector<PodPtr> Snapshot::LivePods() const {
  std::vector<PodPtr> live;
  for (const auto& [uid, pod] : *pods) {
    if (pod->phase != kube::Pod::Phase::kEnded) live.push_back(pod);
  }
  for (const auto& [uid, assignment] : *assignments) {
    if (assignment.pod && !assignment.gone && !pods->contains(uid)) live.push_back(assignment.pod);
  }
  return live;
}

const Assignment* Snapshot::AssignmentOf(const kube::Pod& pod) const {
  const auto found = assignments->find(pod.kubelet_uid);
  return found == assignments->end() ? nullptr : &found->second;
}

std::map<std::string, IdSet> Snapshot::ExclusiveCpus() const {
  std::map<std::string, IdSet> cpus;
  for (const auto& [uid, assignment] : *assignments) {
    if (!uninstalled && assignment.pod && !assignment.gone && !assignment.exclusive_cpus.empty())
      cpus[uid] = assignment.exclusive_cpus;
  }
  return cpus;
}

Snapshot Snapshot::WithPods(const std::vector<PodPtr>& listed) const {
  Snapshot newer = *this;
  PodsByUid by_uid;
  for (const PodPtr& pod : listed) by_uid[pod->kubelet_uid] = pod;
  newer.pods = std::make_shared<const PodsByUid>(std::move(by_uid));
  Assignments copy = *assignments;
  for (auto& [uid, assignment] : copy) {
    const auto pod = newer.pods->find(uid);
    assignment.gone |= pod == newer.pods->end() || pod->second->phase == kube::Pod::Phase::kEnded;
  }
  newer.assignments = std::make_shared<const Assignments>(std::move(copy));
  return newer;
}

PodsByName::PodsByName(const Snapshot& snapshot) {
  for (const auto& [uid, pod] : *snapshot.pods) pods_.try_emplace({pod->name, pod->ns}, &pod);
}

PodPtr PodsByName::Find(std::string_view ns, std::string_view name) const {
  const auto found = pods_.find({name, ns});
  return found == pods_.end() ? nullptr : *found->second;
}

}  // namespace berth::plugin
