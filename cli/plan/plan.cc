#include "cli/plan/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/plan/refusal_counter.h"
#include "cli/shared/victims.h"
#include "core/placement/node_sampler.h"
#include "core/placement/pod_mix.h"
#include "core/placement/room_bound.h"

namespace berth::cli {
namespace {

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
  Planner(ClusterSnapshot& cluster, bool preempt)
      : cluster_(cluster), preempt_(preempt), refusals_(cluster) {
    for (std::size_t at = 0; at < cluster.nodes.size(); ++at) {
      const NodeInfo& info = cluster.nodes[at];
      names_.emplace_back(info.object.name);
      bounds_.emplace_back(info.node);
      if (!info.holds.empty()) holding_.push_back(at);
      for (const std::size_t pod : info.pods) learner_.AddPod(cluster.pods[pod].pod.demand);
    }
    for (const std::size_t at : SampleForLearning(cluster.nodes.size()))
      learned_from_.push_back(&cluster.nodes[at].node);
    Learn();
  }

  Planned Place(const PodInfo& entry) {
    const kube::Pod& pod = entry.pod;
    std::optional<std::vector<std::string>> reasons = refusals_.CountIfKnownToFitNowhere(entry);
    if (const std::optional<std::size_t> best = reasons ? std::nullopt : BestNode(entry)) {
      const Node ledger = cluster_.LedgerFor(cluster_.nodes[*best], pod);
      return Bind(pod, *best,
                  std::get<Fit>(berth::Place(ledger, pod.demand, cluster_.policy, cluster_.volumes))
                      .placement);
    }
    if (!reasons) reasons = refusals_.Count(entry);
    Planned refused{.pod = &pod, .reason = WhyNowhere(pod.demand, *reasons)};
    if (!preempt_ || CheckDemand(pod.demand, cluster_.policy)) return refused;
    const std::optional<RoomPlan> room = MayPreempt(cluster_, entry)
                                             ? FindRoomPlan(cluster_, entry, Movable::kVictims)
                                             : std::nullopt;
    if (!room) {
      refused.reason += "; it can preempt nothing: " + WhyNoVictims(cluster_, entry);
      return refused;
    }
    std::vector<const kube::Pod*> victims = Clear(cluster_, *room, pod.demand.priority);
    for (const kube::Pod* victim : victims) learner_.RemovePod(victim->demand);
    Planned planned = Bind(pod, room->node, room->placement);
    planned.victims = std::move(victims);
    return planned;
  }

 private:
  // The extender learns on a timer. Here it is after every pod at first, while each pod is news,
  // and later after this many.
  static constexpr std::size_t kMostPodsPerLearning = 100;

  void Learn() {
    cluster_.policy.mix = learner_.Learn(learned_from_);
    learn_at_ = bound_ + std::clamp<std::size_t>(bound_ / 4, 1, kMostPodsPerLearning);
  }

  std::string WhyNowhere(const Demand& demand, const std::vector<std::string>& reasons) const {
    if (const auto refusal = CheckDemand(demand, cluster_.policy)) {
      if (std::string why = WhyInvalid(*refusal, demand); !why.empty()) return why;
    }
    if (cluster_.nodes.empty()) return "there are no nodes";
    return fmt::format("0/{} nodes are available: {}", cluster_.nodes.size(),
                       fmt::join(reasons, ", "));
  }

  std::optional<std::size_t> BestNode(const PodInfo& entry) {
    const RoomBound::Need need(entry.pod.demand, cluster_.policy);
    const auto score_of = [&](std::size_t at) -> std::optional<Score> {
      if (bounds_[at].RulesOut(need)) return std::nullopt;
      const FilterResult result = cluster_.Filter(cluster_.nodes[at], entry);
      const Score* score = std::get_if<Score>(&result);
      return score != nullptr ? std::optional(*score) : std::nullopt;
    };
    if (!cluster_.policy.shortlist) {
      const auto passes = [&](std::size_t at) {
        const NodeInfo& info = cluster_.nodes[at];
        return !CheckAllocatable(info.node, info.object.facts, entry.pod.demand) &&
               !cluster_.FilterByRules(info, entry);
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

  Planned Bind(const kube::Pod& pod, std::size_t node, Placement placement) {
    NodeInfo& info = cluster_.nodes[node];
    info.node.Charge(pod.demand, placement);
    bounds_[node] = RoomBound(info.node);
    refusals_.NodeChanged(node);
    learner_.AddPod(pod.demand);
    if (++bound_ >= learn_at_) Learn();
    BindClaims(pod.demand, placement, info.node.report(), cluster_.volumes);
    for (const std::size_t at : holding_) {
      std::erase_if(cluster_.nodes[at].holds,
                    [&](const Hold& hold) { return hold.IsFor(pod.Identity()); });
    }
    return {.pod = &pod, .node_info = &info, .placement = std::move(placement)};
  }

  ClusterSnapshot& cluster_;
  const bool preempt_;
  RefusalCounter refusals_;
  PodMixLearner learner_;
  std::vector<const Node*> learned_from_;
  std::size_t bound_ = 0;  // How many pods have been placed.
  std::size_t learn_at_ = 0;
  SchedulerSample sample_;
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
