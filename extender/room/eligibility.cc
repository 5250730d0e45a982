#include "extender/room/eligibility.h"

#include <algorithm>

namespace berth::extender {
namespace {

// For how long the scheduler's verdict on rules that Berth cannot check is relied on.
constexpr std::chrono::seconds kVerdictLifetime{10};
// The scheduler does not call filter if it rules out every node, so a trial may get no answer.
// While its nomination stands, though, the pod is probably just waiting for its turn.
constexpr std::chrono::seconds kTrialTime{15};
constexpr std::chrono::minutes kNominatedTrialTime{2};
constexpr int kMostWrongGuesses = 8;
// An attempt that began before the nomination was written can clear it as it fails. If that keeps
// happening, the scheduler is ruling out every node.
constexpr int kMostLostNominations = 3;

void TurnDownTrial(UnschedulablePod& waiting, const std::string& node, Clock::time_point now) {
  waiting.wrong_guesses.Add(node, now);
  waiting.trial.reset();
}

bool IsRepelled(const ClusterIndex& index, const PodTraits& pod) {
  bool repelled = false;
  index.ForEachRelated(pod, [&](const PodRelations& other, ClusterIndex::Spots) {
    for (const PodTerm& term : other.anti_affinity) repelled |= pod.Matches(term.pods);
  });
  return repelled;
}

}  // namespace

Eligibility::Eligibility(const RoomContext& context, const UnschedulablePod& waiting)
    : context_(context),
      waiting_(waiting),
      passed_(context.unbound.FindCandidates(waiting.pod.uid)) {
  rules_known_ =
      !waiting.needs.has_unchecked_rules && !IsRepelled(context.nodes.index(), *waiting.pod.traits);
  const Volumes& volumes = context.nodes.volumes();
  for (const std::string& key : waiting.pod.claims) {
    if (volumes.TiesToNode(key)) local_claims_.push_back(key);
    const auto claim = volumes.claims.find(key);
    lacks_claim_ |= claim == volumes.claims.end() || claim->second.deleting;
    has_sole_claim_ |=
        claim != volumes.claims.end() && claim->second.access_modes.contains("ReadWriteOncePod");
  }
  rules_known_ &= !has_sole_claim_;
}

bool Eligibility::VolumesAreOn(const CachedNode& node) const {
  return waiting_.pod.claims.empty() ||
         (node.report() != nullptr &&
          context_.nodes.volumes().AreAllOn(waiting_.pod.claims, *node.report()));
}

bool Eligibility::JustPassed(const CachedNode& node) const {
  const Clock::time_point limit = context_.now - kVerdictLifetime;
  const std::optional<UnschedulablePod::NodeAt>& confirmed = waiting_.confirmed;
  return (passed_ != nullptr && passed_->Has(node.id()) && passed_->at >= limit) ||
         (confirmed && confirmed->node == node.name() && confirmed->at >= limit);
}

Eligibility::Verdict Eligibility::Of(const CachedNode& node) const {
  if (!node.exists() || waiting_.needs.rules.Check(node.traits())) return Verdict::kNo;
  const bool passed = passed_ != nullptr && passed_->Has(node.id());
  const std::optional<Clock::time_point> turned_down = waiting_.wrong_guesses.TimeOf(node.name());
  if (turned_down && !(passed && passed_->at > *turned_down)) return Verdict::kNo;
  if (JustPassed(node)) return Verdict::kYes;

  const bool predictable = Predicts(node);
  if (passed) return predictable ? Verdict::kYes : Verdict::kProbably;
  if (!local_claims_.empty() && (node.report() == nullptr || !context_.nodes.volumes().AreAllOn(
                                                                 local_claims_, *node.report()))) {
    return Verdict::kNo;
  }
  const bool may_guess = waiting_.wrong_guesses.node_count() < kMostWrongGuesses;
  if (node.LacksAllocatableFor(*waiting_.pod.demand)) {
    if (predictable) return Verdict::kYes;
    return may_guess && !lacks_claim_ ? Verdict::kProbably : Verdict::kNo;
  }
  const bool may_pass = predictable || ((!was_filtered() || sampled()) && !BreaksPeerRule(node));
  return may_guess && may_pass ? Verdict::kGuess : Verdict::kNo;
}

bool Eligibility::IsWorthSparePods(const CachedNode& node) const {
  const Verdict verdict = Of(node);
  return verdict == Verdict::kYes ||
         (verdict == Verdict::kProbably && waiting_.failed_rounds == 0 && !BreaksPeerRule(node));
}

bool Eligibility::BreaksPeerRule(const CachedNode& node) const {
  if (waiting_.needs.is_too_large) return false;
  if (!peers_) {
    const UnboundPods::Unlisted unlisted(context_.unbound, waiting_.pod.uid);
    peers_.emplace(context_.nodes.index(), *waiting_.pod.traits, waiting_.needs.rules,
                   waiting_.needs.spread);
  }
  return peers_->Check(node.id()).has_value();
}

bool Eligibility::IsLike(const Eligibility& other) const {
  const auto is_plain = [](const Eligibility& eligibility) {
    return eligibility.rules_known_ && eligibility.waiting_.pod.claims.empty() &&
           eligibility.waiting_.folders_go && eligibility.waiting_.wrong_guesses.count() == 0;
  };
  return waiting_.pod.demand == other.waiting_.pod.demand && is_plain(*this) && is_plain(other) &&
         waiting_.needs == other.waiting_.needs &&
         context_.WasAskedAbout(waiting_) == context_.WasAskedAbout(other.waiting_);
}

void StartTrial(const RoomContext& context, UnschedulablePod& waiting, const CachedNode& node) {
  if (waiting.trial) return;
  const Candidates* passed = context.unbound.FindCandidates(waiting.pod.uid);
  // The scheduler tries a pod's nominated node first, whatever its sample.
  const bool nominates = passed != nullptr && passed->sampled;
  waiting.trial = {{node.name(), context.now}, nominates};
  waiting.was_nominated |= nominates;
  waiting.nomination_idle = false;
  waiting.steering = {};
  if (nominates) context.unbound.ExpectNomination(waiting.pod.uid, node.name(), context.now);
  context.trials.push_back(waiting.pod.uid);
}

void NoteAttempt(UnschedulablePod& waiting, std::span<const std::string_view> candidates,
                 std::string_view nominated, Clock::time_point now) {
  if (!waiting.trial) return;
  const std::string node = waiting.trial->node;
  if (std::ranges::count(candidates, node) != 0) {
    waiting.confirmed = {node, now};
    waiting.preemption = {};  // The verdict does not last, so it must be used at once.
    waiting.wrong_guesses.Remove(node);
    waiting.trial.reset();
  } else if (!waiting.trial->nominates || nominated == node) {
    TurnDownTrial(waiting, node, now);
  }
}

void NoteNomination(const RoomContext& context, UnschedulablePod& waiting,
                    std::string_view nominated) {
  if (!waiting.trial || !waiting.trial->nominates) return;
  UnschedulablePod::RunningTrial& trial = *waiting.trial;
  const bool seen = nominated == trial.node;
  if (!std::exchange(trial.nomination_seen, seen) || seen) return;
  if (++trial.nominations_lost == kMostLostNominations)
    return TurnDownTrial(waiting, trial.node, context.now);
  context.unbound.ExpectNomination(waiting.pod.uid, trial.node, context.now);
  context.trials.push_back(waiting.pod.uid);
}

void ExpireTrials(UnschedulablePod& waiting, Clock::time_point now) {
  if (waiting.trial && now - waiting.trial->at >
                           (waiting.trial->nomination_seen ? kNominatedTrialTime : kTrialTime)) {
    TurnDownTrial(waiting, waiting.trial->node, now);
  }
  waiting.wrong_guesses.Expire(now);
}

}  // namespace berth::extender
