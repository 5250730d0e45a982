// The Cache's methods for filter and prioritize.
#include <fmt/core.h>

#include <algorithm>

#include "extender/cache/cache.h"
#include "extender/cache/node_choice.h"
#include "extender/room/eligibility.h"
#include "extender/room/whole_refusal.h"

namespace berth::extender {
namespace {

// How long after a pod has passed filter its bind is worth waiting for. It usually comes within a
// millisecond or two.
constexpr std::chrono::milliseconds kBindPatience{50};

// A pod whose earlier Binding may still take effect can go only to that Binding's node.
absl::StatusOr<Filtered> PassOnlyReservedNode(const Reservation& reservation,
                                              std::span<const std::string_view> candidates) {
  const auto found = std::find(candidates.begin(), candidates.end(), reservation.node);
  if (found != candidates.end()) {
    return Filtered{.passed = {static_cast<std::size_t>(found - candidates.begin())}};
  }
  return absl::UnavailableError(
      fmt::format("waiting to learn whether the pod was bound to {}", reservation.node));
}

Filtered RefuseAll(std::size_t count, Refusal::Code code) {
  Filtered filtered;
  for (std::size_t at = 0; at < count; ++at) filtered.refused.push_back({at, {code}});
  return filtered;
}

}  // namespace

bool Cache::MayBeSample(const kube::Pod& pod, std::span<const std::string_view> candidates) const {
  // The scheduler tries a nominated node by itself, and goes on to a sample only if that fails.
  if (candidates.size() == 1 && candidates.front() == pod.nominated_node) {
    const Candidates* previous = unbound_.FindCandidates(pod.uid);
    return previous != nullptr && previous->sampled;
  }
  return !tries_all_nodes_ && candidates.size() >= Candidates::kSmallestSample &&
         candidates.size() < nodes_.node_count();
}

Candidates Cache::ToCandidates(const kube::Pod& pod,
                               std::span<const std::string_view> names) const {
  Candidates candidates{std::vector<bool>(nodes_.id_limit()), now_(), MayBeSample(pod, names)};
  for (const std::string_view name : names) {
    const std::uint32_t id = nodes_.IdOf(name);
    if (id != NodeTable::kNoId) candidates.by_id[id] = true;
  }
  return candidates;
}

absl::StatusOr<Filtered> Cache::Filter(const kube::Pod& pod, const kube::SchedulingNeeds& needs,
                                       std::span<const std::string_view> candidates) {
  const Clock::time_point deadline = now_() + 2 * kBindPatience;
  std::unique_lock lock(mutex_);
  if (const Reservation* reservation = unbound_.FindReservation(pod.uid)) {
    return PassOnlyReservedNode(*reservation, candidates);
  }
  unschedulable_.NoteScheduler(pod.scheduler);
  const PendingPod pending = MakePendingPod(pod);
  const bool is_sample = candidates.size() > 1 && MayBeSample(pod, candidates);
  std::optional<Preferences> preferences;
  if (!policy().shortlist || is_sample) preferences = PreferencesOf(Room(), pending, needs);
  // The scheduler can honour a preference only among the nodes that it is left with.
  std::optional<int> limit = policy().shortlist;
  if (limit ? pod.has_preferences : !preferences->complete() || needs.is_too_large) limit = 0;

  std::optional<NodeChoice> choice;
  for (Clock::time_point now = now_();; now = std::max(now, now_())) {
    choice.emplace(nodes_, unbound_, pending, candidates, now);
    limit ? choice->ChooseShortlist(sampler_, *limit) : choice->ChooseOne(sampler_, *preferences);
    if (pending.awaits_volume) break;
    const std::optional<Clock::time_point> due = choice->AvoidContestedNodes(kBindPatience);
    if (!due || *due > deadline) break;
    // The injected clock need not move while this thread waits, so a full wait counts by itself.
    if (contest_ended_.wait_for(lock, *due - now) == std::cv_status::timeout) now = *due;
  }

  Filtered filtered = std::move(choice->result());
  if (filtered.passed.empty() && choice->any_skipped()) {
    unbound_.Requeue(pod.uid);
    return absl::UnavailableError(
        pending.awaits_volume
            ? "waiting to learn where other pods go, before a volume ties this one to a node"
            : "waiting to learn to which node a volume will tie another pod");
  }
  std::vector<std::uint32_t> passed;
  passed.reserve(filtered.passed.size());
  for (const std::size_t at : filtered.passed) passed.push_back(nodes_.IdOf(candidates[at]));
  UnschedulablePod* waiting = unschedulable_.Find(pod.uid);
  if (waiting != nullptr) NoteAttempt(*waiting, candidates, pod.nominated_node, now_());

  if (is_sample && !passed.empty()) {
    const CachedNode& best =
        nodes_.Get(candidates[*std::ranges::max_element(filtered.passed, {}, [&](std::size_t at) {
          return preferences->Of(nodes_.IdOf(candidates[at]));
        })]);
    if ((!preferences->indifferent() || best.IsCompromise(pending)) &&
        IsBetterOffElsewhere(Room(), pending, needs, *preferences, ToCandidates(pod, candidates),
                             best, waiting) &&
        unbound_.AllowDetour(pending, now_())) {
      filtered = RefuseAll(candidates.size(), Refusal::Code::kBetterElsewhere);
      if (waiting != nullptr) waiting->steering = {};
    }
  }
  if (filtered.passed.empty()) {
    const Candidates refused = ToCandidates(pod, candidates);
    NoteRefused(pending, refused);
    if (is_sample && passed.empty()) RefuseWholeCluster(Room(), pending, needs, refused, filtered);
    return filtered;
  }
  if (!pending.awaits_volume) passed.resize(std::min(passed.size(), UnboundPods::kContestedNodes));
  unbound_.Pass(pending, std::move(passed), now_());
  if (waiting != nullptr) {
    waiting->trial.reset();
    waiting->steering = {};
  }
  return filtered;
}

void Cache::NoteRefused(const PendingPod& pod, Candidates candidates) {
  if (candidates.sampled) steering_.Add(pod.uid);
  unbound_.Refuse(pod, std::move(candidates), now_());
  // The pod is no longer as good as bound, and must be free to preempt.
  const std::optional<HoldTable::Found> held = holds_.Find(pod.uid);
  if (held && held->hold.reason == Hold::Reason::kVolume) holds_.Remove(pod.uid);
}

std::vector<Rating> Cache::Rate(const kube::Pod& pod,
                                std::span<const std::string_view> candidates) {
  std::vector<Rating> ratings;
  ratings.reserve(candidates.size());
  const std::lock_guard lock(mutex_);
  const PendingPod pending = MakePendingPod(pod);
  for (const std::string_view name : candidates) ratings.push_back(nodes_.Get(name).Rate(pending));
  return ratings;
}

}  // namespace berth::extender
