#include "extender/decisions.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace berth::extender {
namespace {

// How long after an offer its bind is worth waiting for. It usually takes a millisecond or two.
constexpr std::chrono::milliseconds kBindPatience{50};
// Scores that lie closer together than this are not stretched over the whole range, which would
// let a trifle outvote the scheduler's own spreading. To `pack`, a little fuller is no trifle.
constexpr double LeastScoreRange(Strategy strategy) {
  return strategy == Strategy::kPack ? 0.05 : 0.25;
}
constexpr int kTopScore = 10;

// A pod whose earlier Binding may yet land can go only where that one went.
absl::StatusOr<Filtered> Repeat(const Reservation& reservation,
                                std::span<const std::string_view> candidates) {
  const auto found = std::find(candidates.begin(), candidates.end(), reservation.node);
  if (found != candidates.end()) {
    return Filtered{.passed = {static_cast<std::size_t>(found - candidates.begin())}};
  }
  return absl::UnavailableError(
      fmt::format("waiting to learn whether the pod was bound to {}", reservation.node));
}

// Takes out the nodes that other pods' offers contest, unless no other is left. If a bind that
// would settle a contest is due any moment, changes nothing and says until when to wait for it.
std::optional<Clock::time_point> YieldToOffers(const State& state, const Applicant& pod,
                                               Selection& selection) {
  const Clock::time_point now = Clock::now();
  std::vector<Selection::Passed> clear;
  for (std::size_t i = 0; i < selection.passed.size(); ++i) {
    const Selection::Passed& passed = selection.passed[i];
    const auto contest = i < Offers::kHeldNodes
                             ? state.offers.Contest(state.cluster, *passed.node, pod, now)
                             : std::nullopt;
    if (!contest) {
      clear.push_back(passed);
    } else if (now < *contest + kBindPatience) {
      return *contest + kBindPatience;
    }
  }
  if (!clear.empty()) selection.passed = std::move(clear);
  return std::nullopt;
}

}  // namespace

absl::StatusOr<Filtered> Filter(State& state, const kube::Pod& pod,
                                std::span<const std::string_view> candidates) {
  const Clock::time_point deadline = Clock::now() + 2 * kBindPatience;
  std::unique_lock lock(state.mutex);
  Cluster& cluster = state.cluster;
  if (const Reservation* reservation = cluster.FindReservation(pod.uid)) {
    return Repeat(*reservation, candidates);
  }
  const Applicant applicant = cluster.ApplicantOf(pod);
  // The scheduler can honour a pod's preferences only among the nodes that it is left with.
  const std::size_t limit = pod.has_preferences ? 0 : cluster.policy().shortlist;
  // Such a pod cannot afford a refused bind.
  bool shunned = false;
  const auto shuns = [&](const CachedNode& node) {
    if (!applicant.awaits_volume || !state.offers.Contest(cluster, node, applicant, Clock::now()))
      return false;
    return shunned = true;
  };
  Selection selection;
  while (true) {
    selection = state.shortlist.Select(cluster, applicant, candidates, limit, shuns);
    if (applicant.awaits_volume) break;  // It has shunned every contested node.
    const std::optional<Clock::time_point> due = YieldToOffers(state, applicant, selection);
    if (!due || *due > deadline) break;
    state.offer_closed.wait_until(lock, *due);
  }

  if (selection.passed.empty()) {
    state.offers.Close(pod.uid);
    if (shunned)
      return absl::UnavailableError(
          "waiting to learn where other pods go, before a volume ties this one to a node");
    state.waiting.Add(cluster, applicant, candidates, pod.nominated_node);
  } else {
    state.offers.Open(applicant, selection);
    state.waiting.Remove(pod.uid);
  }
  Filtered filtered{.refused = std::move(selection.refused)};
  for (const Selection::Passed& passed : selection.passed) filtered.passed.push_back(passed.at);
  return filtered;
}

std::vector<int> Prioritize(State& state, const kube::Pod& pod,
                            std::span<const std::string_view> candidates) {
  std::vector<Rating> ratings;
  ratings.reserve(candidates.size());
  {
    const std::lock_guard lock(state.mutex);
    const Applicant applicant = state.cluster.ApplicantOf(pod);
    for (const auto name : candidates) ratings.push_back(state.cluster.node(name).Rate(applicant));
  }
  double best = 0;
  double worst = 1;
  for (const Rating& rating : ratings) {
    if (rating.refusal) continue;
    best = std::max(best, rating.score);
    worst = std::min(worst, rating.score);
  }
  const double range = std::max(best - worst, LeastScoreRange(state.cluster.policy().strategy));
  std::vector<int> scores;
  scores.reserve(ratings.size());
  for (const Rating& rating : ratings) {
    const double behind = rating.refusal ? 1 : (best - rating.score) / range;
    scores.push_back(static_cast<int>(std::lround(kTopScore * (1 - behind))));
  }
  return scores;
}

std::vector<Victims> Preempt(State& state, const kube::Pod& pod, std::vector<Victims> proposals) {
  const std::lock_guard lock(state.mutex);
  // Or a second set of victims would die for the same pod.
  if (state.waiting.VictimsRoomDue(pod.uid, Clock::now())) return {};
  Cluster& cluster = state.cluster;
  const Applicant applicant = cluster.ApplicantOf(pod);
  std::erase_if(proposals, [&](const Victims& victims) {
    if (victims.uids.empty()) return true;  // The scheduler takes an empty list for a fault.
    const Node ledger = cluster.node(victims.node).LedgerFor(applicant, victims.uids);
    return std::holds_alternative<Refusal>(
        Place(ledger, pod.demand, cluster.policy(), cluster.volumes()));
  });
  return proposals;
}

}  // namespace berth::extender
