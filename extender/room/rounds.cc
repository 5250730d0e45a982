#include "extender/room/rounds.h"

#include <fmt/core.h>

#include <algorithm>

namespace berth::extender {
namespace {

// How long the room is held after the victims have gone. That is enough for the plugin to sweep
// their scratch folders, and for its damped figures to fall.
constexpr std::chrono::seconds kVictimsRoomTime{90};
// If a victim is not terminating after this long, whoever was to evict it has failed.
constexpr std::chrono::seconds kEvictionTime{10};
constexpr int kMostFailedRounds = 3;
constexpr std::chrono::minutes kPauseBeforeLastRound{5};

int CountSuperiors(const CachedNode& node, std::int32_t priority) {
  const auto outranks = [priority](const auto& other) { return other.demand->priority > priority; };
  return static_cast<int>(std::ranges::count_if(node.pods(), outranks) +
                          std::ranges::count_if(node.charges(), outranks) +
                          std::ranges::count_if(node.holds(), outranks));
}

void CountFailure(const RoomContext& context, UnschedulablePod& waiting) {
  std::string next = "It may preempt again.";
  if (++waiting.failed_rounds == kMostFailedRounds) {
    waiting.paused_until = Clock::time_point::max();
    next = "It will preempt no more pods unless it is created anew.";
  } else if (waiting.failed_rounds == kMostFailedRounds - 1) {
    waiting.paused_until = context.now + kPauseBeforeLastRound;
    next = fmt::format("It may preempt once more, in {} minutes.", kPauseBeforeLastRound.count());
  }
  context.Notify(Notice::Kind::kFailed, waiting.pod,
                 "Pods were preempted for this pod, but it was not bound in their place. " + next);
}

// Whether the pod will fit where its room is held, once the terminating pods have gone. Load is
// left out, because the report shows the victims' load for a while after they have gone.
bool CanStillSucceed(const RoomContext& context, const UnschedulablePod& waiting,
                     const HoldTable::Found& held) {
  if (!held.node.exists() || waiting.needs.rules.Check(held.node.traits())) return false;
  std::vector<NodePod> node_pods;
  const Occupancy occupancy = held.node.Occupy(context.now, node_pods);
  const RoomSearch search = context.SearchFor(waiting, RoomSearch::Means::kEviction);
  const Node after = NodeAfter(search, occupancy);
  const Demand& demand = *waiting.pod.demand;
  return search.request.Fits(after, occupancy.facts) ||
         (!CheckAllocatable(after, occupancy.facts, demand) &&
          Allows(after, demand, held.hold.placement, context.nodes.volumes()));
}

// Returns whether the round goes on.
bool FollowUp(const RoomContext& context, UnschedulablePod& waiting, const HoldTable::Found& held) {
  const int superiors = CountSuperiors(held.node, waiting.pod.demand->priority);
  // Another replica may have started the round, and failed before it had evicted all victims.
  const bool inherited = !waiting.round;
  UnschedulablePod::Round& round =
      waiting.round ? *waiting.round
                    : waiting.round.emplace(UnschedulablePod::Round{context.now, false, superiors});
  bool any_unharmed = false;
  Clock::time_point until = held.hold.until;
  for (const std::string& uid : held.hold.awaited) {
    const CachedPod* victim = held.node.FindPod(uid);
    (victim != nullptr && !victim->deleting ? any_unharmed : round.killed) = true;
    if (victim != nullptr && victim->deleting) {
      until = std::max(until, victim->deadline + kVictimsRoomTime);
    }
  }
  const bool stalled = any_unharmed && context.now - round.started > kEvictionTime;
  if (!stalled && CanStillSucceed(context, waiting, held)) {
    if (inherited && any_unharmed && (context.nodes.policy().preemption || context.lends))
      context.Notify(Notice::Kind::kEvict, waiting.pod);
    if (until > held.hold.until) {
      Hold longer = held.hold;
      longer.until = until;
      context.holds.Put(held.node.name(), std::move(longer));
    }
    return true;
  }
  // If a pod of higher priority has taken the room, the victims did not die in vain.
  if (round.killed && superiors <= round.superiors) CountFailure(context, waiting);
  waiting.round.reset();
  context.holds.Remove(waiting.pod.uid);
  return false;
}

}  // namespace

void StartRound(const RoomContext& context, UnschedulablePod& waiting, const CachedNode& node,
                Placement placement, std::vector<std::string> victims) {
  Hold hold = waiting.pod.NewHold(Hold::Reason::kPreemption, std::move(placement), context.now,
                                  kVictimsRoomTime);
  hold.awaited = std::move(victims);
  for (const CachedPod& pod : node.pods()) {
    if (pod.deleting && (pod.demand->priority < hold.demand->priority ||
                         pod.deadline - context.now <= NodePod::kSoon)) {
      hold.until = std::max(hold.until, pod.deadline + kVictimsRoomTime);
    }
  }
  waiting.round = {.started = context.now,
                   .superiors = CountSuperiors(node, hold.demand->priority)};
  waiting.preemption = {};
  waiting.awaits_kubelet_since.reset();
  waiting.collects = false;
  context.holds.Put(node.name(), std::move(hold));
}

bool ReviewRound(const RoomContext& context, UnschedulablePod& waiting) {
  const std::optional<HoldTable::Found> held = context.holds.Find(waiting.pod.uid);
  if (held && held->hold.reason == Hold::Reason::kVolume) return false;
  if (held && held->hold.reason == Hold::Reason::kPreemption) {
    if (FollowUp(context, waiting, *held)) return false;
  } else if (const auto round = std::exchange(waiting.round, std::nullopt)) {
    // The hold has run out, so the scratch folders that were to be deleted may never be.
    waiting.folders_go = false;
    if (round->killed) CountFailure(context, waiting);
  }
  return context.now >= waiting.paused_until;
}

}  // namespace berth::extender
