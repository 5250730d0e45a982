#include "deviceplugin/allocation/adoption.h"

#include "deviceplugin/state/accounting.h"

namespace berth::plugin {
namespace {

bool AsksForSlots(const kube::Pod& pod) {
  return pod.phase != kube::Pod::Phase::kEnded &&
         (pod.demand.requests[kNuma] > 0 || pod.demand.requests[kDisk] > 0);
}

}  // namespace

bool HasUnassignedPods(const Snapshot& snapshot) {
  return std::ranges::any_of(*snapshot.pods, [&](const auto& entry) {
    const kube::Pod& pod = *entry.second;
    return pod.admitted && AsksForSlots(pod) && snapshot.AssignmentOf(pod) == nullptr;
  });
}

Assignments AssignmentsFromKubelet(const std::vector<ListedPod>& listing,
                                   const Snapshot& snapshot) {
  // For a pod with no assignment, the accounting has its proposal or the best guess.
  std::map<std::string, Placement> expected;
  Accounting accounting = AccountFor(snapshot, snapshot.LivePods());
  for (PlacedPod& placed : accounting.pods) {
    expected[placed.pod->kubelet_uid] = std::move(placed.placement);
  }

  const PodsByName known_pods(snapshot);
  Assignments found;
  for (const ListedPod& listed : listing) {
    const PodPtr pod = known_pods.Find(listed.ns, listed.name);
    // Until a pod is admitted, the ids under its name may also be those of its predecessor.
    if (!pod || !pod->admitted || !AsksForSlots(*pod) ||
        FindListedOnce(listing, listed.ns, listed.name) == nullptr) {
      continue;
    }
    Assignment& assignment =
        found[pod->kubelet_uid] = {.placement = expected[pod->kubelet_uid], .pod = pod};
    for (const Scope kind : kPoolKinds) assignment.Hold(kind, listed.Slots(kind));
  }
  return found;
}

}  // namespace berth::plugin
