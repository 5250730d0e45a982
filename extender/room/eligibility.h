// Which nodes a waiting pod can use, room aside. No pod may be evicted on any other node.
//
// Only kube-scheduler knows all of a pod's rules. It shows its verdict by the nodes that it passes
// to filter, but it leaves out those whose totals are used up, and in a large cluster it passes
// only a sample. Berth predicts the verdict for a pod whose rules it can check itself. Where it has
// to guess, it holds a trial: it makes the scheduler try the pod again, and sees whether that node
// is passed.
#pragma once

#include "core/placement/peer_check.h"
#include "extender/room/context.h"

namespace berth::extender {

// A view of one pod at one moment.
class Eligibility {
 public:
  enum class Verdict {
    kNo,
    kGuess,     // Nothing is known against the node.
    kProbably,  // It is good enough to wait there, but not to evict.
    kYes,
  };

  Eligibility(const RoomContext& context, const UnschedulablePod& waiting);

  Verdict Of(const CachedNode& node) const;
  // Whether spare pods may be evicted there. For them kProbably is enough, unless a rule that Berth
  // can check is against it, or a preemption for this pod has failed before.
  bool IsWorthSparePods(const CachedNode& node) const;
  // Whether the scheduler passed the node to filter a moment ago.
  bool JustPassed(const CachedNode& node) const;
  // Whether the scheduler may have stopped looking before it had tried every node.
  bool sampled() const { return passed_ != nullptr && passed_->sampled; }
  bool was_filtered() const { return passed_ != nullptr; }
  // Whether the pod has a ReadWriteOncePod claim, which another pod may be using.
  bool has_sole_claim() const { return has_sole_claim_; }
  bool VolumesAreOn(const CachedNode& node) const;
  // Whether Berth can check all of the pod's rules on this node itself.
  bool Predicts(const CachedNode& node) const { return rules_known_ && VolumesAreOn(node); }
  // Pods that are alike get equal verdicts, and equal answers from a search for room.
  bool IsLike(const Eligibility& other) const;

 private:
  bool BreaksPeerRule(const CachedNode& node) const;

  const RoomContext& context_;
  const UnschedulablePod& waiting_;
  const Candidates* passed_;  // Null if filter has not refused the pod.
  bool rules_known_ = false;  // Berth can check all of the pod's rules, other than about volumes.
  bool has_sole_claim_ = false;
  bool lacks_claim_ = false;  // One of its claims does not exist, or is being deleted.
  std::vector<std::string> local_claims_;
  mutable std::optional<PeerCheck> peers_;  // Built when it is first needed.
};

// Asks for a trial of `node`, unless one is running.
void StartTrial(const RoomContext& context, UnschedulablePod& waiting, const CachedNode& node);
// The scheduler has tried the pod, and passed `candidates`. `nominated` is the nomination that the
// pod had.
void NoteAttempt(UnschedulablePod& waiting, std::span<const std::string_view> candidates,
                 std::string_view nominated, Clock::time_point now);
// The watch shows `nominated` as the pod's nomination.
void NoteNomination(const RoomContext& context, UnschedulablePod& waiting,
                    std::string_view nominated);
// Ends a trial that the scheduler has not answered, and forgets old verdicts.
void ExpireTrials(UnschedulablePod& waiting, Clock::time_point now);

}  // namespace berth::extender
