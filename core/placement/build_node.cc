#include "core/placement/build_node.h"

namespace berth {
namespace {

const Placement* KnownPlacement(const Node& node, const BoundPod& pod) {
  static const Placement nowhere;
  const bool may_have_grants = node.has_kubelet_supplies() && !pod.demand->requests.empty();
  if (!pod.demand->NeedsPlacement() && !may_have_grants) return &nowhere;
  const auto& corrections = node.report().placements;
  if (!corrections.empty()) {
    const auto found = corrections.find(std::string(pod.uid));
    if (found != corrections.end()) return &found->second;
  }
  if (!pod.demand->NeedsPlacement()) return &nowhere;
  const Placement* proposal = pod.proposal;
  return proposal != nullptr && node.Describes(*pod.demand, *proposal) ? proposal : nullptr;
}

}  // namespace

Node BuildNode(const NodeFacts& facts, std::shared_ptr<const Report> report,
               std::span<const BoundPod> bound_pods, const Policy& policy, const Volumes& volumes,
               std::vector<Placement>* placements) {
  if (placements != nullptr) placements->assign(bound_pods.size(), {});
  return BuildNode(facts, std::move(report), bound_pods, policy, volumes,
                   [placements](std::size_t at, const Placement& placement) {
                     if (placements != nullptr) (*placements)[at] = placement;
                   });
}

Node BuildNode(const NodeFacts& facts, std::shared_ptr<const Report> report,
               std::span<const BoundPod> bound_pods, const Policy& policy, const Volumes& volumes,
               absl::FunctionRef<void(std::size_t, const Placement&)> charged) {
  Node node(facts, std::move(report), policy);
  const auto charge = [&](std::size_t at, const Placement& placement) {
    node.Charge(*bound_pods[at].demand, placement);
    charged(at, placement);
  };

  std::vector<std::size_t> unplaced;
  for (std::size_t at = 0; at < bound_pods.size(); ++at) {
    const BoundPod& pod = bound_pods[at];
    const Placement* placement = KnownPlacement(node, pod);
    if (placement == nullptr) {
      unplaced.push_back(at);
    } else if (placement == pod.proposal && !placement->volume_disks.empty()) {
      Placement checked = *placement;
      if (auto disks =
              volumes.CorrectedDisks(pod.demand->claims, node.report(), checked.volume_disks)) {
        checked.volume_disks = *std::move(disks);
      }
      charge(at, checked);
    } else {
      charge(at, *placement);
    }
  }
  for (int index = 0; index < std::ssize(node.report().disks); ++index) {
    for (const auto& hold : node.report().disks[index].holds) {
      if (std::none_of(bound_pods.begin(), bound_pods.end(),
                       [&](const BoundPod& pod) { return pod.uid == hold.first; })) {
        node.Charge({Scope::kDisk, index}, kDiskSpace, hold.second);
      }
    }
  }
  // By UID, so that the guess does not depend on the order in which the caller keeps pods.
  std::stable_sort(unplaced.begin(), unplaced.end(), [&](std::size_t a, std::size_t b) {
    return bound_pods[a].uid < bound_pods[b].uid;
  });
  for (const std::size_t at : unplaced) {
    charge(at, Settle(node, *bound_pods[at].demand, policy, volumes).placement);
  }
  return node;
}

}  // namespace berth
