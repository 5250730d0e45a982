#include "deviceplugin/allocation/held_resources.h"

namespace berth::plugin {
namespace {

bool MayHoldSome(const Demand& demand, const KubeletResources& allocatable) {
  const StaticManagers managers = allocatable.managers();
  return demand.FollowsDevices() ||
         ((managers.cpu || managers.memory) && !demand.static_needs.amounts.empty()) ||
         std::ranges::any_of(demand.requests, [&](const Amounts::Entry& request) {
           return allocatable.devices.contains(request.resource);
         });
}

}  // namespace

absl::Status ListHeldResources(PodResourcesApi& kubelet, const KubeletResources& allocatable,
                               const Snapshot& snapshot, bool again, NodeState& state) {
  std::vector<PodPtr> pods;
  bool any_new = false;
  for (const auto& [uid, pod] : *snapshot.pods) {
    const bool known = snapshot.held->contains(uid);
    if (!pod->admitted || pod->phase == kube::Pod::Phase::kEnded ||
        (!known && !MayHoldSome(pod->demand, allocatable))) {
      continue;
    }
    pods.push_back(pod);
    any_new |= !known;
  }
  HeldResources held;
  if (any_new || (again && !pods.empty())) {
    BERTH_ASSIGN_OR_RETURN(const std::vector<ListedPod> listing, kubelet.ListPods());
    for (const PodPtr& pod : pods) {
      if (const ListedPod* listed = FindListedOnce(listing, pod->ns, pod->name))
        held[pod->kubelet_uid] = listed->held;
    }
  }
  state.AddHeldResources(std::move(held));
  return absl::OkStatus();
}

absl::Status ListDevicesOf(PodResourcesApi& kubelet, const kube::Pod& pod, bool admitted,
                           NodeState& state) {
  if (!pod.demand.FollowsDevices() || (!admitted && state.Get().held->contains(pod.kubelet_uid)))
    return absl::OkStatus();
  BERTH_ASSIGN_OR_RETURN(const std::vector<ListedPod> listing, kubelet.ListPods());
  const ListedPod* listed = FindListedOnce(listing, pod.ns, pod.name);
  if (listed == nullptr) return absl::NotFoundError("the kubelet does not list the pod's devices");
  const auto devices = listed->held.devices.find(pod.demand.near);
  if (admitted || (devices != listed->held.devices.end() &&
                   std::ssize(devices->second) >= pod.demand.requests[pod.demand.near])) {
    state.AddHeldResources({{pod.kubelet_uid, listed->held}});
  }
  return absl::OkStatus();
}

}  // namespace berth::plugin
