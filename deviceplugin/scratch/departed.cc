#include "deviceplugin/scratch/departed.h"

namespace berth::plugin {

std::set<std::string> DepartedPods(const std::set<std::string>& uids, const Snapshot& snapshot,
                                   const PodSource& source) {
  const absl::StatusOr<Cgroups>& cgroups = snapshot.survey->machine.cgroups;
  if (!cgroups.ok()) return {};
  std::set<std::string> departed;
  std::set<std::string> unseen;
  for (const std::string& uid : uids) {
    const auto pod = snapshot.pods->find(uid);
    const bool listed = pod != snapshot.pods->end();
    if ((listed && pod->second->phase != kube::Pod::Phase::kEnded) || cgroups->OfPod(uid)) continue;
    const auto assignment = snapshot.assignments->find(uid);
    const bool seen_going = assignment != snapshot.assignments->end() && assignment->second.gone;
    (listed || seen_going ? departed : unseen).insert(uid);
  }
  if (unseen.empty()) return departed;

  // The watch may only be behind. A list that starts now is newer than any of these pods.
  const auto fresh = source.List(std::chrono::seconds(10));
  if (!fresh.ok()) return departed;
  for (const PodPtr& pod : *fresh) {
    if (pod->phase != kube::Pod::Phase::kEnded) unseen.erase(pod->kubelet_uid);
  }
  departed.merge(unseen);
  return departed;
}

}  // namespace berth::plugin
