#include "extender/room/steering.h"

#include <algorithm>

#include "extender/room/eligibility.h"

namespace berth::extender {
namespace {

// A pod that fits the sample stops looking elsewhere after this many wrong guesses.
constexpr int kMostGuessesForABetterNode = 3;
// The scheduler may rule out a node only because it has not yet seen a pod go there.
constexpr int kGuessesBeforePreempting = 2;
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
           !context.nodes.SummaryOf(id).bound.RulesOut(need);
  };
  const NodeSearch::Found found = search.Best(search.Narrow(may_do), preferences);
  return found.node != nullptr && !found.doubtful && !found.compromise;
}

std::size_t Steer(const RoomContext& context, UnschedulablePod& waiting,
                  const NodeTable::Versions& versions) {
  const Candidates* passed = context.unbound.FindCandidates(waiting.pod.uid);
  if (passed == nullptr || !passed->sampled || waiting.trial) return 1;
  // No node will ever take the pod.
  if (CheckDemand(*waiting.pod.demand, context.nodes.policy())) return 1;
  UnschedulablePod::Steering& steering = waiting.steering;
  if (steering.blocked && context.now >= steering.retry.due) steering.seen_version = 0;
  if (steering.seen_version >= versions.latest) return 1;

  const bool whole = steering.seen_version == 0;
  NodeSearch search(context, waiting.pod, waiting.needs, *passed, &waiting.wrong_guesses);
  std::vector<std::uint32_t> ids = search.Narrow([&](std::uint32_t id) {
    return whole || (id < versions.by_id.size() && versions.by_id[id] > steering.seen_version);
  });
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
  if (whole || (blocked && !steering.blocked)) {
    steering.blocked = blocked;
    steering.too_soon = search.too_soon();
    steering.retry.Postpone(context.now);
  }
  steering.seen_version = versions.latest;
  return work;
}

bool MayFitOutsideTheSample(const RoomContext& context, UnschedulablePod& waiting) {
  // Victims cannot be brought back, so no earlier search is relied on that may be out of date.
  if (waiting.steering.blocked) waiting.steering.seen_version = 0;
  Steer(context, waiting, context.nodes.versions());
  if (waiting.trial) return waiting.trial->nominates;
  return waiting.steering.too_soon && waiting.wrong_guesses.count() <= kGuessesBeforePreempting;
}

void SteeringQueue::Add(const std::string& uid) {
  if (is_urgent_.insert(uid).second) urgent_.push_back(uid);
}

void SteeringQueue::Work(const RoomContext& context, UnschedulablePods& pods) {
  // Half of the work is kept for the sweep, so that neither kind of pod can starve the other.
  for (std::size_t work = 0; !urgent_.empty() && work < kVisitsForOneCall / 2;
       urgent_.pop_front()) {
    is_urgent_.erase(urgent_.front());
    UnschedulablePod* waiting = pods.Find(urgent_.front());
    if (waiting != nullptr && waiting->steering.seen_version == 0)
      work += Steer(context, *waiting, context.nodes.versions());
  }
  for (std::size_t work = 0; !sweep_.empty() && work < kVisitsForOneCall / 2; sweep_.pop_front()) {
    if (UnschedulablePod* waiting = pods.Find(sweep_.front()))
      work += Steer(context, *waiting, swept_);
  }
}

void SteeringQueue::StartSweep(const NodeTable& nodes, std::span<UnschedulablePod* const> pods) {
  if (!sweep_.empty() || pods.empty()) return;
  swept_ = nodes.versions();
  for (const UnschedulablePod* waiting : pods) sweep_.push_back(waiting->pod.uid);
}

}  // namespace berth::extender
