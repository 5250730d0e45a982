#include "cli/plan/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/shared/victims.h"
#include "core/placement/node_sampler.h"
#include "core/placement/room_bound.h"

namespace berth::cli {
namespace {

std::string WhyNowhere(const ClusterSnapshot& cluster, const PodInfo& entry) {
  const Demand& demand = entry.pod.demand;
  if (const auto refusal = CheckDemand(demand, cluster.policy)) {
    if (std::string why = WhyInvalid(*refusal, demand); !why.empty()) return why;
  }
  if (cluster.nodes.empty()) return "there are no nodes";
  return fmt::format("0/{} nodes are available: {}", cluster.nodes.size(),
                     fmt::join(cluster.CountRefusals(entry), ", "));
}

// Binds the pod's unbound claims, as the scheduler would, so that no later pod gets those volumes.
void BindClaims(const Demand& demand, const Placement& placement, const Report& report,
                Volumes& volumes) {
  for (const std::string& claim : demand.claims) {
    const Volumes::Candidates candidates = volumes.CandidatesFor(claim, report);
    if (candidates.bound || candidates.names.empty()) continue;
    const auto charged = std::find_if(
        candidates.names.begin(), candidates.names.end(), [&](const std::string& name) {
          return std::ranges::count(placement.volume_disks, report.volumes.at(name)) != 0;
        });
    const std::string& name = charged != candidates.names.end() ? *charged : candidates.names[0];
    volumes.claims[claim].volume = name;
    volumes.volumes[name].claim = claim;
  }
}

// The replicas of a workload earn the same notes, so each note names all the pods that it is about.
void NoteUncheckedRulesAndWarnings(const std::vector<const PodInfo*>& pods, Notes& notes) {
  std::map<std::string_view, std::vector<std::string>> unchecked;
  std::map<std::string_view, std::vector<std::string>> warnings;
  for (const PodInfo* entry : pods) {
    for (const auto rule : entry->unchecked_rules) unchecked[rule].push_back(entry->pod.Key());
    for (const kube::Pod::Warning& warning : entry->pod.warnings)
      warnings[warning.message].push_back(entry->pod.Key());
  }
  for (const auto& [message, keys] : warnings)
    notes.push_back(fmt::format("{}: {}", NameSome(keys), message));
  for (const auto& [rule, keys] : unchecked) {
    notes.push_back(fmt::format("did not evaluate {}, for {}", rule, NameSome(keys)));
  }
}

// Takes the victims, and the terminating pods that a pod of `priority` waits for, off their node.
// Returns the victims.
std::vector<const kube::Pod*> Clear(ClusterSnapshot& cluster, const RoomPlan& room,
                                    std::int32_t priority) {
  NodeInfo& info = cluster.nodes[room.node];
  std::vector<const kube::Pod*> victims;
  std::erase_if(info.pods, [&](std::size_t at) {
    const kube::Pod& pod = cluster.pods[at].pod;
    const bool is_victim = std::ranges::count(room.pods, at) != 0;
    if (is_victim) victims.push_back(&pod);
    if (is_victim && pod.phase == kube::Pod::Phase::kRunning) cluster.budgets.Spend(pod.traits);
    const bool goes =
        is_victim ||
        (pod.deleting && (pod.grace_period <= NodePod::kSoon || pod.demand.priority < priority));
    if (goes) info.node.Release(pod.demand, cluster.placements[at]);
    return goes;
  });
  return victims;
}

// Places one pod after another.
class Planner {
 public:
  Planner(ClusterSnapshot& cluster, bool preempt) : cluster_(cluster), preempt_(preempt) {
    for (std::size_t at = 0; at < cluster.nodes.size(); ++at) {
      const NodeInfo& info = cluster.nodes[at];
      names_.emplace_back(info.object.name);
      bounds_.emplace_back(info.node);
      if (!info.holds.empty()) holding_.push_back(at);
    }
  }

  Planned Place(const PodInfo& entry) {
    const kube::Pod& pod = entry.pod;
    if (const std::optional<std::size_t> best = BestNode(entry)) {
      const Node ledger = cluster_.LedgerFor(cluster_.nodes[*best], pod);
      return Bind(pod, *best,
                  std::get<Fit>(berth::Place(ledger, pod.demand, cluster_.policy, cluster_.volumes))
                      .placement);
    }
    Planned refused{.pod = &pod, .reason = WhyNowhere(cluster_, entry)};
    if (!preempt_ || CheckDemand(pod.demand, cluster_.policy)) return refused;
    const std::optional<RoomPlan> room = MayPreempt(cluster_, entry)
                                             ? FindRoomPlan(cluster_, entry, Movable::kVictims)
                                             : std::nullopt;
    if (!room) {
      refused.reason += "; it can preempt nothing: " + WhyNoVictims(cluster_, entry);
      return refused;
    }
    std::vector<const kube::Pod*> victims = Clear(cluster_, *room, pod.demand.priority);
    Planned planned = Bind(pod, room->node, room->placement);
    planned.victims = std::move(victims);
    return planned;
  }

 private:
  std::optional<std::size_t> BestNode(const PodInfo& entry) {
    const RoomBound::Need need(entry.pod.demand, cluster_.policy);
    const std::vector<NodeSampler::Choice> shortlist = sampler_.Shortlist(
        names_, entry.pod.has_preferences ? 0 : cluster_.policy.shortlist.value_or(50),
        [&](std::size_t at) -> std::optional<NodeSampler::Suitability> {
          if (bounds_[at].RulesOut(need)) return std::nullopt;
          const NodeInfo& info = cluster_.nodes[at];
          const FilterResult result = cluster_.Filter(info, entry);
          const Score* score = std::get_if<Score>(&result);
          if (score == nullptr) return std::nullopt;
          return NodeSampler::Suitability{*score, info.object.zone, info.object.softly_tainted};
        });
    return shortlist.empty() ? std::nullopt : std::optional(shortlist.front().position);
  }

  Planned Bind(const kube::Pod& pod, std::size_t node, Placement placement) {
    NodeInfo& info = cluster_.nodes[node];
    info.node.Charge(pod.demand, placement);
    bounds_[node] = RoomBound(info.node);
    BindClaims(pod.demand, placement, info.node.report(), cluster_.volumes);
    for (const std::size_t at : holding_) {
      std::erase_if(cluster_.nodes[at].holds,
                    [&](const Hold& hold) { return hold.IsFor(pod.Identity()); });
    }
    return {.pod = &pod, .node_info = &info, .placement = std::move(placement)};
  }

  ClusterSnapshot& cluster_;
  const bool preempt_;
  NodeSampler sampler_{/*pods_per_sample=*/8};
  std::vector<std::string_view> names_;
  std::vector<RoomBound> bounds_;
  std::vector<std::size_t> holding_;  // The nodes that had holds at the start.
};

// Whether the answer that refused `refused` is also the answer for `entry`.
bool IsRefusedAlike(const PodInfo& refused, const PodInfo& entry) {
  return refused.pod.demand == entry.pod.demand && refused.needs == entry.needs &&
         refused.pod.claims == entry.pod.claims;
}

}  // namespace

std::vector<Planned> Plan(ClusterSnapshot& cluster, Notes& notes, bool preempt) {
  std::vector<const PodInfo*> waiting;
  for (const PodInfo& entry : cluster.pods) {
    if (entry.IsWaiting()) waiting.push_back(&entry);
  }
  NoteUncheckedRulesAndWarnings(waiting, notes);
  if (preempt) {
    std::ranges::stable_sort(waiting, std::greater<>(),
                             [](const PodInfo* entry) { return entry->pod.demand.priority; });
  }
  std::set<std::string> held_for;
  for (const NodeInfo& info : cluster.nodes) {
    for (const Hold& hold : info.holds) held_for.insert(hold.uid);
  }

  Planner planner(cluster, preempt);
  std::vector<Planned> plan;
  std::vector<std::string> uncharged;
  const PodInfo* just_refused = nullptr;
  for (const PodInfo* entry : waiting) {
    const kube::Pod& pod = entry->pod;
    if (just_refused != nullptr && IsRefusedAlike(*just_refused, *entry) &&
        !held_for.contains(pod.uid)) {
      plan.push_back({.pod = &pod, .reason = plan.back().reason});
      continue;
    }
    const Planned& planned = plan.emplace_back(planner.Place(*entry));
    just_refused = planned.node_info == nullptr ? entry : nullptr;
    if (planned.node_info != nullptr && !pod.demand.claims.empty() &&
        planned.placement.volume_disks.empty()) {
      uncharged.push_back(pod.Key());
    }
  }
  if (!uncharged.empty()) {
    notes.push_back("charged no disk for volumes that are yet to be provisioned, of " +
                    NameSome(uncharged));
  }
  return plan;
}

}  // namespace berth::cli
