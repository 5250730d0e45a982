#include "extender/room/preemption.h"

#include <fmt/core.h>

#include <algorithm>

#include "extender/room/eligibility.h"
#include "extender/room/rounds.h"
#include "extender/room/search_limiter.h"
#include "extender/room/steering.h"

namespace berth::extender {
namespace {

// How long a preemption waits at most for a report that may make it needless.
constexpr std::chrono::seconds kKubeletChoiceTime{10};

// The budgets less what the victims that are about to be evicted will use up.
DisruptionBudgets BudgetsLeft(const RoomContext& context) {
  DisruptionBudgets budgets = context.budgets;
  context.holds.ForEach([&](const CachedNode& node, const Hold& hold) {
    if (hold.reason != Hold::Reason::kPreemption) return;
    for (const std::string& uid : hold.awaited) {
      const CachedPod* victim = node.FindPod(uid);
      if (victim != nullptr && victim->running && !victim->deleting) budgets.Spend(*victim->traits);
    }
  });
  return budgets;
}

struct Option {
  const CachedNode* node = nullptr;
  std::int64_t budget_violations = 0;
  VictimCost cost;
  Placement placement;
  std::vector<std::string> victims;

  bool IsCheaperThan(const Option& other) const {
    return std::tie(budget_violations, cost) < std::tie(other.budget_violations, other.cost);
  }
};

Option ToOption(const CachedNode& node, std::span<const NodePod> node_pods, VictimSet set) {
  Option option{.node = &node, .cost = set.cost, .placement = std::move(set.placement)};
  for (const std::size_t at : set.victims) option.victims.emplace_back(node_pods[at].uid);
  return option;
}

// The cheapest way to make room on any of the nodes that `usable` accepts.
std::optional<Option> SearchCluster(const RoomContext& context, const RoomSearch& search,
                                    absl::FunctionRef<bool(const CachedNode&)> usable) {
  std::vector<NodePod> node_pods;
  const auto occupancy_of = [&](std::size_t id) -> std::optional<Occupancy> {
    const CachedNode& node = context.nodes.Get(id);
    return usable(node) ? std::optional(node.Occupy(context.now, node_pods)) : std::nullopt;
  };
  std::optional<RoomChoice> choice =
      MakeRoomAnywhere(search, context.nodes.id_limit(), occupancy_of);
  if (!choice) return std::nullopt;
  const CachedNode& node = context.nodes.Get(choice->node);
  return ToOption(node, node.Occupy(context.now, node_pods).node_pods, std::move(choice->set));
}

// Whether Berth may choose ordinary pods as the pod's victims.
bool MayPreemptOrdinaryPods(const RoomContext& context, const UnschedulablePod& waiting) {
  return context.nodes.policy().preemption && waiting.needs.may_preempt &&
         context.WasAskedAbout(waiting);
}

RoomSearch SearchForVictims(const RoomContext& context, const UnschedulablePod& waiting,
                            const DisruptionBudgets& budgets) {
  RoomSearch search = context.SearchFor(waiting, RoomSearch::Means::kEviction);
  search.budgets = &budgets;
  search.spare_only = !MayPreemptOrdinaryPods(context, waiting);
  return search;
}

// For the nodes whose totals spare pods have used up. The scheduler proposes no victims there
// unless their stated priority is lower, and cannot confirm such a node in a trial.
bool PreemptSparePods(const RoomContext& context, UnschedulablePod& waiting,
                      const Eligibility& eligibility, const DisruptionBudgets& budgets) {
  RoomSearch search = SearchForVictims(context, waiting, budgets);
  search.spare_only = true;
  std::optional<Option> option = SearchCluster(context, search, [&](const CachedNode& node) {
    return node.LowestPriority() == kSparePriority &&
           node.LacksAllocatableFor(*waiting.pod.demand) && eligibility.IsWorthSparePods(node);
  });
  if (!option || option->victims.empty()) return false;
  context.Notify(Notice::Kind::kEvict, waiting.pod);
  StartRound(context, waiting, *option->node, std::move(option->placement),
             std::move(option->victims));
  return true;
}

// A pod whose NUMA node the kubelet chooses is charged on all of them until the report has that
// choice. Fewer victims may do then, on `chosen` or on a node whose totals have room.
bool ShouldAwaitKubelet(const RoomContext& context, UnschedulablePod& waiting,
                        const Eligibility& eligibility, const CachedNode& chosen) {
  bool any = chosen.AwaitsKubeletChoice(context.now);
  context.nodes.ForEach([&](const CachedNode& node) {
    any = any || (node.AwaitsKubeletChoice(context.now) &&
                  !node.LacksAllocatableFor(*waiting.pod.demand) &&
                  eligibility.Of(node) != Eligibility::Verdict::kNo);
  });
  if (any && !waiting.awaits_kubelet_since) waiting.awaits_kubelet_since = context.now;
  return any && context.now - *waiting.awaits_kubelet_since < kKubeletChoiceTime;
}

// For a pod that the scheduler has asked about. Returns false if nothing can be done for it.
bool Preempt(const RoomContext& context, UnschedulablePod& waiting, const Eligibility& eligibility,
             const DisruptionBudgets& budgets) {
  if (MayFitOutsideTheSample(context, waiting)) {
    waiting.preemption.due = context.now + std::chrono::seconds(1);
    return true;
  }
  const RoomSearch search = SearchForVictims(context, waiting, budgets);
  std::optional<Option> option = SearchCluster(context, search, [&](const CachedNode& node) {
    const Eligibility::Verdict verdict = eligibility.Of(node);
    // The scheduler passes no node whose totals are used up, so a trial could not confirm one.
    return verdict == Eligibility::Verdict::kYes ||
           (verdict != Eligibility::Verdict::kNo && !node.LacksAllocatableFor(*waiting.pod.demand));
  });
  if (!option) return false;
  const CachedNode& node = *option->node;
  if (!option->victims.empty() && ShouldAwaitKubelet(context, waiting, eligibility, node)) {
    waiting.preemption.due = context.now + std::chrono::seconds(1);
    return true;
  }
  const bool has_room =
      !node.LacksAllocatableFor(*waiting.pod.demand) && !node.Rate(waiting.pod).refusal;
  if (has_room || eligibility.Of(node) != Eligibility::Verdict::kYes) {
    StartTrial(context, waiting, node);
    waiting.preemption.Postpone(context.now);
    return true;
  }
  if (!option->victims.empty()) context.Notify(Notice::Kind::kEvict, waiting.pod);
  StartRound(context, waiting, node, std::move(option->placement), std::move(option->victims));
  return true;
}

// Those of the scheduler's victims that may be in the pod's way for another reason than room.
std::vector<std::size_t> InTheWay(const UnschedulablePod& waiting, const Eligibility& eligibility,
                                  const CachedNode& node, std::span<const NodePod> node_pods,
                                  std::vector<std::size_t> proposed) {
  const auto may_use_claim = [&](const NodePod& pod) {
    const CachedPod* cached = node.FindPod(pod.uid);
    if (cached == nullptr || cached->successor_key == nullptr)
      return pod.traits->ns == waiting.pod.ns;
    return std::ranges::find_first_of(waiting.pod.claims, cached->successor_key->claims) !=
           waiting.pod.claims.end();
  };
  std::erase_if(proposed, [&](std::size_t at) {
    return !waiting.pod.traits->Repels(*node_pods[at].traits) &&
           !node_pods[at].traits->Repels(*waiting.pod.traits) &&
           !(eligibility.has_sole_claim() && may_use_claim(node_pods[at]));
  });
  return proposed;
}

std::int64_t CountViolations(const DisruptionBudgets& budgets, std::span<const NodePod> node_pods,
                             std::span<const std::size_t> victims) {
  std::map<const DisruptionBudget*, int> spent;
  return std::ranges::count_if(victims, [&](std::size_t at) {
    bool violates = false;
    if (!node_pods[at].running) return false;
    for (const DisruptionBudget* budget : budgets.Covering(*node_pods[at].traits)) {
      violates |= ++spent[budget] > budget->allowed;
    }
    return violates;
  });
}

// Berth's own victims on the node of a proposal, or failing that the scheduler's and any more that
// the pod needs.
std::optional<Option> Revise(const RoomContext& context, const UnschedulablePod& waiting,
                             const Eligibility& eligibility, const RoomSearch& search,
                             const Victims& proposal) {
  const CachedNode& node = context.nodes.Get(proposal.node);
  if (!node.exists() || proposal.uids.empty()) return std::nullopt;
  std::vector<NodePod> node_pods;
  const Occupancy occupancy = node.Occupy(context.now, node_pods);
  std::vector<std::size_t> proposed;
  std::vector<std::string> unknown;
  for (const std::string& uid : proposal.uids) {
    const auto found = std::ranges::find(node_pods, std::string_view(uid), &NodePod::uid);
    if (found == node_pods.end()) {
      unknown.push_back(uid);
    } else if (std::ranges::count(proposed, found - node_pods.begin()) == 0) {
      proposed.push_back(found - node_pods.begin());
    }
  }

  // The scheduler deletes victims whatever their budgets say, so Berth must know those to choose.
  const Policy& policy = context.nodes.policy();
  const bool may_choose = (policy.preemption || context.lends) && context.budgets_known;
  const std::vector<std::size_t> in_the_way =
      InTheWay(waiting, eligibility, node, node_pods, proposed);
  const bool understood = unknown.empty() && !waiting.needs.has_hidden_conflicts &&
                          eligibility.VolumesAreOn(node) &&
                          (!in_the_way.empty() || node.LacksAllocatableFor(*waiting.pod.demand));
  for (const bool own : {true, false}) {
    if (own && !(may_choose && understood)) continue;
    std::optional<VictimSet> set = MakeRoom(search, occupancy, own ? in_the_way : proposed);
    if (!set) continue;
    const auto is_proposed = [&](std::size_t at) { return std::ranges::count(proposed, at) != 0; };
    const bool adds = !std::ranges::all_of(set->victims, is_proposed);
    const std::int64_t violations = context.budgets_known
                                        ? CountViolations(*search.budgets, node_pods, set->victims)
                                        : proposal.budget_violations;
    if (adds && (!may_choose || violations > proposal.budget_violations)) continue;
    Option option = ToOption(node, node_pods, *std::move(set));
    option.budget_violations = violations;
    option.victims.insert(option.victims.end(), unknown.begin(), unknown.end());
    return option;
  }
  return std::nullopt;
}

std::string WhyVetoed(const RoomContext& context, const UnschedulablePod& waiting,
                      const Victims& proposal) {
  const CachedNode& node = context.nodes.Get(proposal.node);
  std::vector<NodePod> node_pods;
  const Occupancy occupancy = node.Occupy(context.now, node_pods);
  std::vector<std::size_t> proposed;
  for (std::size_t at = 0; at < node_pods.size(); ++at) {
    if (std::ranges::count(proposal.uids, node_pods[at].uid) != 0) proposed.push_back(at);
  }
  const Demand& demand = *waiting.pod.demand;
  const Node after =
      NodeAfter(context.SearchFor(waiting, RoomSearch::Means::kEviction), occupancy, proposed);
  std::optional<Refusal> refusal =
      Rate(after, demand, context.nodes.policy(), context.nodes.volumes()).refusal;
  if (!refusal) refusal = CheckAllocatable(after, occupancy.facts, demand);
  return fmt::format(
      "Berth vetoed the scheduler's preemption, because the pod would not fit afterwards{}. {}",
      refusal ? ": " + Describe(*refusal, demand) : "",
      context.nodes.policy().preemption
          ? "It found no other victims that would help."
          : "It chooses no victims itself, since scheduling.preemption is off.");
}

}  // namespace

void PlanPreemptions(const RoomContext& context, std::span<UnschedulablePod* const> pods) {
  std::vector<UnschedulablePod*> due;
  for (UnschedulablePod* waiting : pods) {
    if (!context.IsBeingBound(*waiting) && ReviewRound(context, *waiting) &&
        (context.lends || MayPreemptOrdinaryPods(context, *waiting)) && !waiting->trial &&
        context.now >= waiting->preemption.due) {
      due.push_back(waiting);
    }
  }
  if (due.empty()) return;
  // A new pod has no due time, and so comes first.
  std::ranges::stable_sort(due, {},
                           [](const UnschedulablePod* waiting) { return waiting->preemption.due; });

  std::int32_t lowest = INT32_MAX;
  context.nodes.ForEach(
      [&](const CachedNode& node) { lowest = std::min(lowest, node.LowestPriority()); });
  SearchLimiter limiter(context, context.nodes.id_limit(), due.front());
  std::optional<DisruptionBudgets> budgets;
  for (UnschedulablePod* waiting : due) {
    const bool may_preempt_all = MayPreemptOrdinaryPods(context, *waiting);
    const bool any_spare = lowest == kSparePriority;
    if (waiting->pod.demand->priority <= lowest || !(may_preempt_all || any_spare)) {
      waiting->preemption.Postpone(context.now);
      continue;
    }
    const auto outcome = limiter.Try(*waiting, [&](const Eligibility& eligibility) {
      if (!budgets) budgets = BudgetsLeft(context);
      return (context.WasAskedAbout(*waiting) &&
              Preempt(context, *waiting, eligibility, *budgets)) ||
             (any_spare && PreemptSparePods(context, *waiting, eligibility, *budgets));
    });
    if (outcome == SearchLimiter::Outcome::kOutOfTurns) break;
    if (outcome == SearchLimiter::Outcome::kFound) {
      budgets.reset();
      continue;
    }
    waiting->preemption.Postpone(context.now);
    const bool was_filtered = context.unbound.FindCandidates(waiting->pod.uid) != nullptr;
    if (was_filtered && may_preempt_all && !std::exchange(waiting->told_no_victims, true)) {
      context.Notify(Notice::Kind::kNoVictims, waiting->pod,
                     "No node would have room for the pod, even without the pods of lower priority "
                     "that may be evicted there. `kubectl berth explain` says why.");
    }
  }
}

std::optional<Victims> AnswerProposals(const RoomContext& context, UnschedulablePod& waiting,
                                       std::span<const Victims> proposals) {
  if (proposals.empty() || !waiting.needs.may_preempt || waiting.pod.demand->spare ||
      !ReviewRound(context, waiting) || MayFitOutsideTheSample(context, waiting)) {
    return std::nullopt;
  }
  const Eligibility eligibility(context, waiting);
  const DisruptionBudgets budgets = BudgetsLeft(context);
  const RoomSearch search = SearchForVictims(context, waiting, budgets);

  std::optional<Option> best;
  for (const Victims& proposal : proposals) {
    std::optional<Option> option = Revise(context, waiting, eligibility, search, proposal);
    if (option && (!best || option->IsCheaperThan(*best))) best = std::move(option);
  }
  const Policy& policy = context.nodes.policy();
  if ((policy.preemption || context.lends) && eligibility.was_filtered()) {
    const std::optional<Option> own = SearchCluster(context, search, [&](const CachedNode& node) {
      return eligibility.JustPassed(node) ||
             (eligibility.sampled() && eligibility.Of(node) == Eligibility::Verdict::kGuess);
    });
    if (own && (!best || own->IsCheaperThan(*best))) {
      waiting.preemption = {};
      return std::nullopt;
    }
  }
  // No ordinary pod dies while spare pods on another node would do.
  if (context.lends && (!best || best->cost.highest_priority > kSparePriority) &&
      PreemptSparePods(context, waiting, eligibility, budgets)) {
    return std::nullopt;
  }
  if (!best) {
    context.Notify(
        Notice::Kind::kVetoed, waiting.pod,
        WhyVetoed(context, waiting, *std::ranges::min_element(proposals, {}, &Victims::node)));
    return std::nullopt;
  }

  const CachedNode& node = *best->node;
  const std::size_t count = best->victims.size();
  if (count > 0) {
    const auto is_spare = [&](const std::string& uid) {
      const CachedPod* victim = node.FindPod(uid);
      return victim != nullptr && victim->demand->spare;
    };
    context.Notify(Notice::Kind::kPreempting, waiting.pod,
                   fmt::format("Preempting {} pod(s) of lower priority to make room on {}", count,
                               DescribeRoom(node, best->placement)),
                   count, std::ranges::count_if(best->victims, is_spare));
  }
  StartRound(context, waiting, node, best->placement, best->victims);
  // The scheduler takes an empty list of victims for a fault.
  if (count == 0) return std::nullopt;
  return Victims{node.name(), std::move(best->victims), best->budget_violations};
}

std::optional<EvictionOrder> FindVictimsOf(const HoldTable& holds, const std::string& uid) {
  const std::optional<HoldTable::Found> held = holds.Find(uid);
  if (!held || held->hold.reason != Hold::Reason::kPreemption) return std::nullopt;
  const Hold& hold = held->hold;
  EvictionOrder order{.node = held->node.name(),
                      .room = DescribeRoom(held->node, hold.placement),
                      .ns = hold.ns,
                      .name = hold.name,
                      .priority = hold.demand->priority};
  for (const std::string& victim : hold.awaited) {
    const CachedPod* pod = held->node.FindPod(victim);
    if (pod != nullptr && !pod->deleting && pod->demand->priority < order.priority) {
      order.victims.push_back(victim);
    }
  }
  return order.victims.empty() ? std::nullopt : std::optional(std::move(order));
}

std::optional<EvictionOrder> FindVictimsOfShortfall(const RoomContext& context,
                                                    const CachedNode& node) {
  if (node.report() == nullptr || node.stale()) return std::nullopt;
  const DisruptionBudgets budgets = BudgetsLeft(context);
  std::vector<NodePod> node_pods;
  const Occupancy occupancy = node.Occupy(context.now, node_pods);
  for (const Shortfall& shortfall : node.report()->shortfalls) {
    if (!shortfall.evict) continue;
    EvictionOrder order{.node = node.name(), .room = Describe(shortfall, *node.report())};
    for (const std::size_t at :
         CureShortfall(shortfall, occupancy, context.nodes.policy(), budgets)) {
      order.victims.emplace_back(node_pods[at].uid);
    }
    if (!order.victims.empty()) return order;
  }
  return std::nullopt;
}

}  // namespace berth::extender
