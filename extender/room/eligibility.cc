#include "extender/room/eligibility.h"

#include <algorithm>

namespace berth::extender {
namespace {

// For how long the scheduler's verdict on rules that Berth cannot check is relied on.
constexpr std::chrono::seconds kVerdictLifetime{10};
// The scheduler's longest back-off is 10 s. It does not call filter if it rules out every node.
constexpr std::chrono::seconds kTrialTime{15};
constexpr std::chrono::minutes kTurnedDownLifetime{5};
constexpr std::size_t kMostWrongGuesses = 8;

void TurnDownTrial(UnschedulablePod& waiting, const std::string& node, Clock::time_point now) {
  waiting.turned_down[node] = now;
  waiting.trial.reset();
}

}  // namespace

Eligibility::Eligibility(const RoomContext& context, const UnschedulablePod& waiting)
    : context_(context),
      waiting_(waiting),
      passed_(context.unbound.FindCandidates(waiting.pod.uid)) {
  rules_known_ = !waiting.needs.has_unchecked_rules &&
                 !context.repellers.AnyInUse(
                     [&](const PodTraits& other) { return other.Repels(waiting.traits); });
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
  const auto turned_down = waiting_.turned_down.find(node.name());
  if (turned_down != waiting_.turned_down.end() && !(passed && passed_->at > turned_down->second)) {
    return Verdict::kNo;
  }
  if (JustPassed(node)) return Verdict::kYes;

  const bool predictable = Predicts(node);
  if (passed) return predictable ? Verdict::kYes : Verdict::kProbably;
  if (!local_claims_.empty() && (node.report() == nullptr || !context_.nodes.volumes().AreAllOn(
                                                                 local_claims_, *node.report()))) {
    return Verdict::kNo;
  }
  const bool may_guess = waiting_.turned_down.size() < kMostWrongGuesses;
  if (node.LacksAllocatableFor(*waiting_.pod.demand)) {
    if (predictable) return Verdict::kYes;
    return may_guess && !lacks_claim_ ? Verdict::kProbably : Verdict::kNo;
  }
  return may_guess && (predictable || !was_filtered() || sampled()) ? Verdict::kGuess
                                                                    : Verdict::kNo;
}

bool Eligibility::IsLike(const Eligibility& other) const {
  const auto is_plain = [](const Eligibility& eligibility) {
    return eligibility.rules_known_ && eligibility.waiting_.pod.claims.empty() &&
           eligibility.waiting_.folders_go && eligibility.waiting_.turned_down.empty();
  };
  return waiting_.pod.demand == other.waiting_.pod.demand && is_plain(*this) && is_plain(other) &&
         waiting_.needs == other.waiting_.needs;
}

void StartTrial(const RoomContext& context, UnschedulablePod& waiting, const CachedNode& node) {
  if (waiting.trial) return;
  const Candidates* passed = context.unbound.FindCandidates(waiting.pod.uid);
  waiting.trial = {node.name(), context.now};
  // The scheduler tries a pod's nominated node first, whatever its sample.
  waiting.trial_nominates = passed != nullptr && passed->sampled;
  context.Notify(Notice::Kind::kTrial, waiting.pod);
}

void NoteRefusal(UnschedulablePod& waiting, std::span<const std::string_view> candidates,
                 std::string_view nominated, Clock::time_point now) {
  if (!waiting.trial) return;
  const std::string node = waiting.trial->node;
  if (std::ranges::count(candidates, node) != 0) {
    waiting.confirmed = {node, now};
    waiting.preemption = {};  // The verdict does not last, so it must be used at once.
    waiting.turned_down.erase(node);
    waiting.trial.reset();
  } else if (!waiting.trial_nominates || nominated == node) {
    TurnDownTrial(waiting, node, now);
  }
}

void ExpireTrials(UnschedulablePod& waiting, Clock::time_point now) {
  if (waiting.trial && now - waiting.trial->at > kTrialTime) {
    TurnDownTrial(waiting, waiting.trial->node, now);
  }
  std::erase_if(waiting.turned_down,
                [now](const auto& entry) { return now - entry.second > kTurnedDownLifetime; });
}

}  // namespace berth::extender
