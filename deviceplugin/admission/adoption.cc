#include "deviceplugin/admission/adoption.h"

#include "deviceplugin/ledger.h"

namespace berth::plugin {
namespace {

bool AsksForSlots(const kube::Pod& pod) {
  return pod.phase != kube::Pod::Phase::kEnded &&
         (pod.demand.requests[kNuma] > 0 || pod.demand.requests[kDisk] > 0);
}

}  // namespace

bool HasUnassignedPods(const Snapshot& snapshot) {
  return std::any_of(snapshot.pods.begin(), snapshot.pods.end(), [&](const auto& entry) {
    const kube::Pod& pod = *entry.second;
    return pod.admitted && AsksForSlots(pod) && snapshot.AssignmentOf(pod) == nullptr;
  });
}

void Adopt(const std::vector<ListedPod>& listing, Snapshot& snapshot) {
  // For a pod with no assignment, the ledger has its proposal or the best guess.
  std::map<std::string, Placement> expected;
  Ledger ledger = BuildLedger(snapshot, snapshot.LivePods());
  for (Ledger::Entry& entry : ledger.entries) {
    expected[entry.pod->kubelet_uid] = std::move(entry.placement);
  }
  // A pod that was deleted by force stays listed while it stops, under its successor's name.
  std::map<std::string, int> namesakes;
  for (const ListedPod& listed : listing) ++namesakes[listed.Key()];

  for (const ListedPod& listed : listing) {
    const PodPtr pod = snapshot.Named(listed.Key());
    // Until it is admitted, ids under its name may be those of a predecessor too.
    if (!pod || !pod->admitted || !AsksForSlots(*pod) || namesakes[listed.Key()] > 1) continue;
    Assignment& assignment =
        snapshot.assignments
            .try_emplace(pod->kubelet_uid,
                         Assignment{.placement = expected[pod->kubelet_uid], .pod = pod})
            .first->second;
    for (const Resource kind : {kNuma, kDisk}) assignment.Hold(kind, listed.Slots(kind));
  }
}

}  // namespace berth::plugin
