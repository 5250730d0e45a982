#include "extender/room/collecting.h"

#include <fmt/core.h>

#include <algorithm>

#include "extender/room/eligibility.h"
#include "extender/room/search_limiter.h"

namespace berth::extender {
namespace {

bool IsCollecting(const Hold& hold) { return hold.reason == Hold::Reason::kCollecting; }

const Hold* CollectorOn(const CachedNode& node) {
  const auto found = std::ranges::find_if(node.holds(), IsCollecting);
  return found == node.holds().end() ? nullptr : &*found;
}

void Collect(const RoomContext& context, UnschedulablePod& waiting, const CachedNode& node,
             VictimSet set, Clock::time_point since) {
  Hold hold = waiting.pod.NewHold(Hold::Reason::kCollecting, std::move(set.placement), context.now,
                                  kCollectingPatience);
  hold.since = since;
  std::vector<NodePod> node_pods;
  node.Occupy(context.now, node_pods);
  for (const std::size_t at : set.victims) hold.awaited.emplace_back(node_pods[at].uid);
  waiting.collects = true;
  context.holds.Put(node.name(), std::move(hold));
}

// Renews the hold if the pod has come closer to fitting, and ends it if the pod cannot fit any
// more.
void ReviewCollector(const RoomContext& context, UnschedulablePod& waiting,
                     const HoldTable::Found& held) {
  std::vector<NodePod> node_pods;
  std::optional<VictimSet> set;
  if (held.node.exists() && !waiting.needs.rules.Check(held.node.traits()) &&
      !waiting.wrong_guesses.Contains(held.node.name())) {
    set = MakeRoom(context.SearchFor(waiting, RoomSearch::Means::kPatience),
                   held.node.Occupy(context.now, node_pods));
  }
  waiting.collects = true;
  if (!set) return context.holds.Remove(waiting.pod.uid);
  // Once the node's totals suffice, the scheduler can show whether the pod may go there at all.
  const Candidates* passed = context.unbound.FindCandidates(waiting.pod.uid);
  if (held.node.LacksAllocatableFor(*waiting.pod.demand)) {
    if (waiting.trial && waiting.trial->node == held.node.name()) waiting.trial.reset();
  } else if ((passed == nullptr || !passed->Has(held.node.id())) &&
             !(waiting.confirmed && waiting.confirmed->node == held.node.name()) &&
             !Eligibility(context, waiting).Predicts(held.node)) {
    StartTrial(context, waiting, held.node);
  }
  if (set->victims.size() < held.hold.awaited.size()) {
    Collect(context, waiting, held.node, *std::move(set), held.hold.since);
  }
}

// Returns false if there is no node on which to collect.
bool StartCollecting(const RoomContext& context, UnschedulablePod& waiting,
                     const Eligibility& eligibility) {
  const std::int32_t priority = waiting.pod.demand->priority;
  std::vector<NodePod> node_pods;
  const auto occupancy_of = [&](std::size_t id) -> std::optional<Occupancy> {
    const CachedNode& node = context.nodes.Get(id);
    const Hold* other = CollectorOn(node);
    if ((other != nullptr && other->demand->priority >= priority) ||
        eligibility.Of(node) < Eligibility::Verdict::kProbably) {
      return std::nullopt;
    }
    return node.Occupy(context.now, node_pods);
  };
  std::optional<RoomChoice> choice =
      MakeRoomAnywhere(context.SearchFor(waiting, RoomSearch::Means::kPatience),
                       context.nodes.id_limit(), occupancy_of);
  if (!choice) return false;
  const CachedNode& node = context.nodes.Get(choice->node);
  if (const Hold* other = CollectorOn(node)) context.holds.Remove(other->uid);
  context.Notify(
      Notice::Kind::kCollecting, waiting.pod,
      fmt::format("The pod has waited long, so the room that pods free on {} is now kept "
                  "for it.",
                  DescribeRoom(node, choice->set.placement)));
  Collect(context, waiting, node, std::move(choice->set), context.now);
  return true;
}

struct Collectors {
  std::size_t count = 0;
  const Hold* weakest = nullptr;  // Of the lowest priority, and among those the latest.
};

Collectors FindCollectors(const HoldTable& holds) {
  Collectors found;
  holds.ForEach([&](const CachedNode&, const Hold& hold) {
    if (!IsCollecting(hold)) return;
    ++found.count;
    const Hold* weakest = found.weakest;
    if (weakest == nullptr || std::tie(hold.demand->priority, weakest->since) <
                                  std::tie(weakest->demand->priority, hold.since)) {
      found.weakest = &hold;
    }
  });
  return found;
}

}  // namespace

void PlanCollecting(const RoomContext& context, std::span<UnschedulablePod* const> pods) {
  const Clock::duration reserve_after = context.nodes.policy().reserve_after;
  if (reserve_after == Clock::duration::zero()) return;
  std::vector<UnschedulablePod*> due;
  for (UnschedulablePod* waiting : pods) {
    if (context.now < waiting->collection.due || context.IsBeingBound(*waiting)) continue;
    if (const auto held = context.holds.Find(waiting->pod.uid)) {
      if (IsCollecting(held->hold)) ReviewCollector(context, *waiting, *held);
      waiting->collection = {context.now + std::chrono::seconds(1)};
    } else if (std::exchange(waiting->collects, false)) {
      waiting->since = context.now;  // Its hold has ended, so it queues again.
    } else if (context.now - waiting->since >= reserve_after) {
      due.push_back(waiting);
    }
  }
  if (due.empty()) return;
  // Those whose searches have been fruitless must not use up the turns of the others.
  std::ranges::stable_sort(due, {},
                           [](const UnschedulablePod* waiting) { return waiting->collection.due; });

  const std::size_t node_count = context.nodes.node_count();
  const std::size_t most = std::max<std::size_t>(node_count / kNodesPerCollector, 1);
  SearchLimiter limiter(context, node_count, due.front());
  Collectors collectors = FindCollectors(context.holds);
  for (UnschedulablePod* waiting : due) {
    if (collectors.count >= most &&
        collectors.weakest->demand->priority >= waiting->pod.demand->priority) {
      waiting->collection = {};  // It keeps its place in the queue.
      continue;
    }
    const auto outcome = limiter.Try(*waiting, [&](const Eligibility& eligibility) {
      return StartCollecting(context, *waiting, eligibility);
    });
    if (outcome == SearchLimiter::Outcome::kOutOfTurns) break;
    if (outcome == SearchLimiter::Outcome::kFound) {
      collectors = FindCollectors(context.holds);
      if (collectors.count > most) context.holds.Remove(collectors.weakest->uid);
      collectors = FindCollectors(context.holds);
      continue;
    }
    waiting->collection.Postpone(context.now);
  }
}

}  // namespace berth::extender
