#include "cli/plan/planner.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/placement/kubelet_choice.h"

namespace berth::cli {
namespace {

// The plugin would count a new ordinary pod at its full request.
void TakeFromSpare(const Demand& demand, const Placement& placement, Node& node) {
  if (!node.Reports(kSpareCpu)) return;
  node.ForEachCharge(demand, placement, [&](PoolRef pool, Resource resource, Amount amount) {
    if (resource == kCpu || resource == kMemory) node.Charge(pool, SpareOf(resource), amount);
  });
}

}  // namespace

Planner::Planner(ClusterSnapshot& cluster, bool preempt)
    : cluster_(cluster),
      preempt_(preempt),
      expander_(cluster.volumes),
      peers_(cluster),
      quotas_(cluster),
      refusals_(cluster) {
  for (std::size_t at = 0; at < cluster.nodes.size(); ++at) {
    const NodeInfo& info = cluster.nodes[at];
    names_.emplace_back(info.object.name);
    bounds_.emplace_back(info.node);
    if (!info.holds.empty()) holding_.push_back(at);
    for (const Hold& hold : info.holds) held_for_.insert(hold.uid);
    for (const std::size_t pod : info.pods) {
      learner_.AddPod(cluster.pods[pod].pod.demand);
      any_spare_pods_ |= cluster.pods[pod].pod.demand.spare;
    }
  }
  for (const std::size_t at : SampleForLearning(cluster.nodes.size()))
    learned_from_.push_back(&cluster.nodes[at].node);
  Learn();
}

void Planner::Learn() {
  cluster_.policy.mix = learner_.Learn(learned_from_);
  learn_at_ = bound_ + std::clamp<std::size_t>(bound_ / 4, 1, kMostPodsPerLearning);
}

PodInfo& Planner::Prepare(PodInfo& listed) {
  PodInfo& entry = expander_.Expand(listed);
  entry.pod.demand.rate_allowance = quotas_.AllowanceOf(entry.pod);
  return entry;
}

bool Planner::HasClaimsAlready(const PodInfo& replica) {
  const auto [ordinals, is_new] = claimed_ordinals_.try_emplace(replica.from.get());
  if (is_new) {
    for (const Claim& claim : replica.from->claims)
      ordinals->second.merge(
          cluster_.volume_rules.ClaimsStartingWith(claim.key + "-", cluster_.volumes));
  }
  return ordinals->second.contains(std::to_string(replica.ordinal));
}

bool Planner::IsRefusedLikeTheLast(const PodInfo& listed) {
  if (just_refused_ == nullptr || just_refused_->only_node != listed.only_node) return false;
  const PodInfo& last = *just_refused_;
  if (listed.from != nullptr || last.from != nullptr)
    return listed.from == last.from && !HasClaimsAlready(listed) && !HasClaimsAlready(last);
  return last.pod.demand == listed.pod.demand && last.needs == listed.needs &&
         last.pod.claims == listed.pod.claims && last.pod.traits == listed.pod.traits &&
         !held_for_.contains(listed.pod.uid);
}

Planned Planner::Place(PodInfo& listed) {
  Planned planned =
      IsRefusedLikeTheLast(listed) ? Planned{.reason = last_reason_} : Decide(Prepare(listed));
  planned.pod = &listed.pod;
  just_refused_ = planned.node_info == nullptr ? &listed : nullptr;
  last_reason_ = planned.reason;
  return planned;
}

Planned Planner::Decide(const PodInfo& entry) {
  const kube::Pod& pod = entry.pod;
  const PeerCheck check = peers_.CheckFor(entry);
  const PeerCheck* peers = check.empty() ? nullptr : &check;
  // The counter's tables know nothing of other pods, and cover every node.
  const bool countable = peers == nullptr && entry.only_node.empty();
  std::optional<std::vector<std::string>> reasons;
  if (countable) reasons = refusals_.CountIfKnownToFitNowhere(entry);
  if (const std::optional<std::size_t> best = reasons ? std::nullopt : BestNode(entry, peers)) {
    const Node ledger = cluster_.LedgerFor(cluster_.nodes[*best], pod);
    return Bind(pod, *best,
                std::get<Fit>(berth::Place(ledger, pod.demand, cluster_.policy, cluster_.volumes))
                    .placement);
  }
  if (!reasons) reasons = countable ? refusals_.Count(entry) : cluster_.CountRefusals(entry, peers);
  std::string reason = WhyNowhere(entry, *reasons);
  if ((!preempt_ && !any_spare_pods_) || CheckDemand(pod.demand, cluster_.policy))
    return {.reason = std::move(reason)};
  return Preempt(entry, check, std::move(reason));
}

Planned Planner::Preempt(const PodInfo& entry, const PeerCheck& peers, std::string reason) {
  const Movable movable = preempt_ ? VictimsOf(cluster_, entry) : Movable::kSparePods;
  std::optional<RoomPlan> room;
  if (movable == Movable::kVictims || (any_spare_pods_ && !entry.pod.demand.spare))
    room = FindRoomPlan(cluster_, entry, peers, movable);
  if (!room) {
    if (preempt_) reason += "; it can preempt nothing: " + WhyNoVictims(cluster_, entry, peers);
    return {.reason = std::move(reason)};
  }
  std::vector<const kube::Pod*> victims = Clear(*room, entry.pod.demand.priority);
  Planned planned = Bind(entry.pod, room->node, room->placement);
  planned.victims = std::move(victims);
  return planned;
}

std::string Planner::WhyNowhere(const PodInfo& entry,
                                const std::vector<std::string>& reasons) const {
  if (const auto refusal = CheckDemand(entry.pod.demand, cluster_.policy)) {
    if (std::string why = WhyInvalid(*refusal, entry.pod.demand); !why.empty()) return why;
  }
  if (cluster_.nodes.empty()) return "there are no nodes";
  const std::size_t tried = cluster_.NodesFor(entry).size();
  if (tried == 0) return "there is no Node named " + entry.only_node;
  return fmt::format("0/{} nodes are available: {}", tried, fmt::join(reasons, ", "));
}

std::optional<std::size_t> Planner::BestNode(const PodInfo& entry, const PeerCheck* peers) {
  const RoomBound::Need need(entry.pod.demand, cluster_.policy);
  const auto score_of = [&](std::size_t at) -> std::optional<Score> {
    if (bounds_[at].RulesOut(need)) return std::nullopt;
    const FilterResult result = cluster_.Filter(cluster_.nodes[at], entry, peers);
    const Score* score = std::get_if<Score>(&result);
    return score != nullptr ? std::optional(*score) : std::nullopt;
  };
  if (!entry.only_node.empty()) {
    const NodeInfo* info = cluster_.FindNode(entry.only_node);
    if (info == nullptr) return std::nullopt;
    const std::size_t at = info - cluster_.nodes.data();
    return score_of(at) ? std::optional(at) : std::nullopt;
  }
  if (!cluster_.policy.shortlist) {
    const auto passes = [&](std::size_t at) {
      const NodeInfo& info = cluster_.nodes[at];
      return !CheckAllocatable(info.node, info.object.facts, entry.pod.demand) &&
             !cluster_.FilterByRules(info, entry, peers);
    };
    return sample_.Best(cluster_.nodes.size(), passes, score_of);
  }
  const std::vector<NodeSampler::Choice> shortlist = sampler_.Shortlist(
      names_, entry.pod.has_preferences ? 0 : *cluster_.policy.shortlist,
      [&](std::size_t at) -> std::optional<NodeSampler::Suitability> {
        const std::optional<Score> score = score_of(at);
        if (!score) return std::nullopt;
        const kube::NodeObject& object = cluster_.nodes[at].object;
        return NodeSampler::Suitability{*score, object.zone, object.softly_tainted};
      });
  return shortlist.empty() ? std::nullopt : std::optional(shortlist.front().position);
}

// Takes the victims, and the terminating pods that a pod of `priority` waits for, off their node.
// Returns the victims.
std::vector<const kube::Pod*> Planner::Clear(const RoomPlan& room, std::int32_t priority) {
  NodeInfo& info = cluster_.nodes[room.node];
  std::vector<const kube::Pod*> victims;
  std::erase_if(info.pods, [&](std::size_t at) {
    const kube::Pod& pod = cluster_.pods[at].pod;
    const bool is_victim = std::ranges::count(room.pods, at) != 0;
    if (is_victim) victims.push_back(&pod);
    if (is_victim && pod.phase == kube::Pod::Phase::kRunning) cluster_.budgets.Spend(pod.traits);
    const bool goes =
        is_victim ||
        (pod.deleting && (pod.grace_period <= NodePod::kSoon || pod.demand.priority < priority));
    if (!goes) return false;
    if (is_victim) learner_.RemovePod(pod.demand);
    quotas_.Release(pod, info.node, cluster_.placements[at]);
    peers_.Remove(pod, room.node);
    info.node.Release(pod.demand, cluster_.placements[at]);
    return true;
  });
  return victims;
}

Planned Planner::Bind(const kube::Pod& pod, std::size_t node, Placement placement) {
  NodeInfo& info = cluster_.nodes[node];
  const Placement charged = WithLikeliestChoice(info.node, pod.demand, placement);
  quotas_.Charge(pod, info.node, charged);
  info.node.Charge(pod.demand, charged);
  if (!pod.demand.spare) TakeFromSpare(pod.demand, charged, info.node);
  peers_.Add(pod, node);
  bounds_[node] = RoomBound(info.node);
  refusals_.NodeChanged(node);
  learner_.AddPod(pod.demand);
  if (++bound_ >= learn_at_) Learn();
  cluster_.volume_rules.Bind(pod, info.object.name, info.node.report(), placement,
                             cluster_.volumes);
  for (const std::size_t at : holding_) {
    std::erase_if(cluster_.nodes[at].holds,
                  [&](const Hold& hold) { return hold.IsFor(pod.Identity()); });
  }
  const auto is_unbound = [&](const std::string& claim) {
    return cluster_.volume_rules.VolumeOf(claim, cluster_.volumes).empty();
  };
  const bool unpinned = RunsUnpinned(info.node, pod.demand, placement);
  const bool uncharged =
      placement.volume_disks.empty() && std::ranges::any_of(pod.demand.claims, is_unbound);
  return {.node_info = &info,
          .placement = std::move(placement),
          .unpinned = unpinned,
          .volumes_uncharged = uncharged};
}

}  // namespace berth::cli
