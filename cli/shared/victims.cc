#include "cli/shared/victims.h"

#include <fmt/core.h>

#include <algorithm>

namespace berth::cli {
namespace {

NodePod AsNodePod(const ClusterSnapshot& cluster, std::size_t at) {
  const kube::Pod& pod = cluster.pods[at].pod;
  NodePod::State state = NodePod::State::kStaying;
  if (pod.deleting) {
    state =
        pod.grace_period > NodePod::kSoon ? NodePod::State::kLingering : NodePod::State::kLeaving;
  }
  const auto ties = [&](const std::string& claim) { return cluster.volumes.TiesToNode(claim); };
  return {pod.uid,
          &pod.demand,
          &cluster.placements[at],
          &pod.traits,
          pod.lifetime,
          state,
          pod.phase == kube::Pod::Phase::kRunning,
          std::ranges::any_of(pod.claims, ties)};
}

}  // namespace

std::optional<RoomPlan> FindRoomPlan(const ClusterSnapshot& cluster, const PodInfo& entry,
                                     const PeerCheck& peers, Movable movable) {
  const RoomSearch search{.request = {entry.pod.demand, cluster.policy, cluster.volumes},
                          .identity = entry.pod.Identity(),
                          .means = movable >= Movable::kWhateverPriority
                                       ? RoomSearch::Means::kPatience
                                       : RoomSearch::Means::kEviction,
                          .spare_only = movable == Movable::kSparePods,
                          .budgets = movable <= Movable::kVictims ? &cluster.budgets : nullptr,
                          .affinity = entry.needs.affinity};
  std::vector<NodePod> node_pods;
  const auto occupancy_of = [&](std::size_t node) -> std::optional<Occupancy> {
    const NodeInfo& info = cluster.nodes[node];
    if (cluster.FilterByRules(info, entry, &peers)) return std::nullopt;
    node_pods.clear();
    for (const std::size_t at : info.pods) {
      node_pods.push_back(AsNodePod(cluster, at));
      node_pods.back().tied &= movable != Movable::kEvenIfTied;
    }
    return Occupancy{info.node, info.object.facts, node_pods, info.holds};
  };
  std::optional<RoomChoice> choice = MakeRoomAnywhere(search, cluster.nodes.size(), occupancy_of);
  if (!choice) return std::nullopt;
  RoomPlan room{choice->node, std::move(choice->set.placement)};
  for (const std::size_t at : choice->set.victims)
    room.pods.push_back(cluster.nodes[choice->node].pods[at]);
  return room;
}

bool IsKeptOffByPods(const ClusterSnapshot& cluster, const PodInfo& entry, const PeerCheck& peers,
                     Movable movable) {
  const auto may_go = [&](std::size_t at) {
    return movable >= Movable::kWhateverPriority ||
           cluster.pods[at].pod.demand.priority < entry.pod.demand.priority;
  };
  return std::ranges::any_of(cluster.NodesFor(entry), [&](const NodeInfo& info) {
    const std::optional<BrokenRule> broken = peers.Check(&info - cluster.nodes.data());
    return broken && broken != BrokenRule::kPodAffinity && !cluster.FilterByRules(info, entry) &&
           std::ranges::any_of(info.pods, may_go);
  });
}

std::string WhyNoVictims(const ClusterSnapshot& cluster, const PodInfo& entry,
                         const PeerCheck& peers) {
  if (entry.pod.demand.spare) return "it is a spare pod";
  if (!entry.needs.may_preempt) return "its preemptionPolicy is Never";
  if (!cluster.policy.preemption) return "scheduling.preemption is off";
  if (FindRoomPlan(cluster, entry, peers, Movable::kDespiteBudgets)) {
    return "PodDisruptionBudgets protect the pods that would have to go";
  }
  if (IsKeptOffByPods(cluster, entry, peers, Movable::kVictims)) {
    return "no victim would make room, but the scheduler may preempt pods that are in its way by "
           "anti-affinity, spread or a host port, which is not evaluated";
  }
  const std::int32_t priority = entry.pod.demand.priority;
  const auto is_lower = [&](std::size_t at) {
    return cluster.pods[at].pod.demand.priority < priority;
  };
  const bool any_lower = std::ranges::any_of(cluster.nodes, [&](const NodeInfo& info) {
    return !cluster.FilterByRules(info, entry, &peers) && std::ranges::any_of(info.pods, is_lower);
  });
  return any_lower
             ? fmt::format("no node would have room even without its pods of priority below {}",
                           priority)
             : fmt::format("no node that it can use has a pod of priority below {}", priority);
}

}  // namespace berth::cli
