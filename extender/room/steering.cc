#include "extender/room/steering.h"

#include <algorithm>
#include <ranges>

#include "extender/room/eligibility.h"

namespace berth::extender {
namespace {

// A pod that fits the sample stops looking elsewhere after this many wrong guesses.
constexpr int kMostGuessesForABetterNode = 3;
constexpr std::size_t kVisitsForOneCall = 10'000;
// Ruling a node out by its RoomBound, or scoring it by preferences, costs this part of a visit.
constexpr std::size_t kGlancesForOneVisit = 64;

}  // namespace

bool IsBetterOffElsewhere(const RoomContext& context, const PendingPod& pod,
                          const kube::SchedulingNeeds& needs, const Preferences& preferences,
                          const Candidates& sample, const CachedNode& best,
                          const UnschedulablePod* waiting) {
  const WrongGuesses* guesses = waiting != nullptr ? &waiting->wrong_guesses : nullptr;
  if (guesses != nullptr && guesses->count() >= kMostGuessesForABetterNode) return false;
  NodeSearch search(context, pod, needs, sample, guesses);
  const float score = preferences.Of(best.id());
  if (!preferences.indifferent()) {
    const auto is_preferred = [&](std::uint32_t id) {
      return preferences.Of(id) > score + preferences.tolerance() && !sample.Has(id);
    };
    const NodeSearch::Found found = search.Best(search.Narrow(is_preferred), preferences);
    if (found.node != nullptr && !found.doubtful) return true;
  }
  if (!best.IsCompromise(pod)) return false;
  Demand pinned = *pod.demand;
  pinned.numa_preferred = false;
  const RoomBound::Need need(pinned, context.nodes.policy());
  const auto may_do = [&](std::uint32_t id) {
    return preferences.Of(id) >= score && !sample.Has(id) &&
           !context.nodes.BoundOf(id).RulesOut(need);
  };
  const NodeSearch::Found found = search.Best(search.Narrow(may_do), preferences);
  return found.node != nullptr && !found.doubtful && !found.compromise;
}

std::size_t Steer(const RoomContext& context, UnschedulablePod& waiting) {
  const Candidates* passed = context.unbound.FindCandidates(waiting.pod.uid);
  if (passed == nullptr || !passed->sampled || waiting.trial) return 1;
  // No node will ever take the pod.
  if (CheckDemand(*waiting.pod.demand, context.nodes.policy())) return 1;
  UnschedulablePod::Steering& steering = waiting.steering;
  if (steering.blocked && context.now >= steering.retry.due) steering.seen_version = 0;
  if (steering.seen_version == context.nodes.version()) return 1;

  NodeSearch search(context, waiting.pod, waiting.needs, *passed, &waiting.wrong_guesses);
  std::vector<std::uint32_t> ids = search.Narrow(
      [&](std::uint32_t id) { return context.nodes.VersionOf(id) > steering.seen_version; });
  std::size_t work = context.nodes.id_limit() / kGlancesForOneVisit + 1;
  if (!ids.empty()) {
    const NodeSearch::Found found =
        search.Best(std::move(ids), PreferencesOf(context, waiting.pod, waiting.needs));
    work = 4 * work + search.visits();
    if (found.node != nullptr) {
      StartTrial(context, waiting, *found.node);
      return work;
    }
  }
  // A claim or a volume can change, or a pod on another node can go, while the node stays the same.
  const bool blocked = search.blocked() || !waiting.pod.claims.empty();
  if (steering.seen_version == 0 || (blocked && !steering.blocked)) {
    steering.blocked = blocked;
    steering.retry.Postpone(context.now);
  }
  steering.seen_version = context.nodes.version();
  return work;
}

void SteeringQueue::Add(const std::string& uid) {
  if (is_urgent_.insert(uid).second) urgent_.push_back(uid);
}

void SteeringQueue::Work(const RoomContext& context, UnschedulablePods& pods) {
  std::size_t work = 0;
  const auto steer = [&](const std::string& uid) {
    UnschedulablePod* waiting = pods.Find(uid);
    work += waiting != nullptr ? Steer(context, *waiting) : 1;
  };
  // Half of the work is kept for the sweep, so that neither kind of pod can starve the other.
  for (; !urgent_.empty() && work < kVisitsForOneCall / 2; urgent_.pop_front()) {
    is_urgent_.erase(urgent_.front());
    steer(urgent_.front());
  }
  for (work = 0; !sweep_.empty() && work < kVisitsForOneCall / 2; sweep_.pop_back())
    steer(sweep_.back());
}

void SteeringQueue::StartSweep(std::span<UnschedulablePod* const> pods) {
  if (!sweep_.empty()) return;
  for (const UnschedulablePod* waiting : pods | std::views::reverse)
    sweep_.push_back(waiting->pod.uid);
}

}  // namespace berth::extender
