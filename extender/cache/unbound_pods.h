// The life of a pod until it is bound, as one state machine with one record for each pod.
//
//                 Nominate
//     Queued <=================> Nominated      A pod rests in Nominated if it has a nomination,
//        |   withdrawn, expired      |          and in Queued if not. "Rest" below is either.
//        +-------------+-------------+
//                      |
//        +-------------+--------------+
//        | Refuse, Adopt              | Pass
//        v            Pass            v
//     Waiting --------------------> PassedFilter ---- Requeue, 10 min ----> rest
//      |   ^  <--------------------   ^      |
//      |   |          Refuse          |      | Reserve
// Wake |   | Refuse                   |      v
//      v   |          Pass            |   Reserved -- FinishBinding (failed), -> Queued
//      Woken -------------------------+      |        Recheck (never bound)
//                                            | Forget (the watch shows the pod bound)
//     Waiting, Woken -- 10 min --> rest      v
//                                          Bound      (a CachedPod on its node; no record here)
//
// Reserve is allowed in every state, since bind may come for a pod that this process never
// filtered. So is Forget, for a pod that someone else bound or deleted. A nomination lasts through
// Waiting, Woken and PassedFilter, and ends with Reserve.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "extender/cache/node_table.h"

namespace berth::extender {

enum class PodState : std::uint8_t {
  kQueued,        // The scheduler has the next move, and no room is held.
  kNominated,     // The same, but room is held on the node that the pod's status names.
  kWaiting,       // Filter refused it on every node. The scheduler cannot tell when it will fit.
  kWoken,         // It has come to fit a node, and the scheduler has not tried it again yet.
  kPassedFilter,  // Filter passed some nodes, and the scheduler has not called bind yet.
  kReserved,      // Bind has set room aside, and the watch has not shown the outcome yet.
};

// The room that bind has set aside for a pod, and what is known about the pod's Binding.
struct Reservation {
  enum class Outcome { kSending, kUnknown, kBound };

  std::string node;
  Placement placement;
  Outcome outcome = Outcome::kSending;
  Clock::time_point updated_at;  // When the outcome was last learnt or asked for.
  bool in_doubt = false;         // Some Binding timed out, so it may still take effect.
  bool seen_unbound = false;     // One read of the pod since that Binding has shown it unbound.
};

// The nodes that the scheduler passed to filter, when filter last refused a pod.
struct Candidates {
  // The scheduler tries every node until it has found at least this many.
  static constexpr std::size_t kSmallestSample = 100;

  std::vector<bool> by_id;
  Clock::time_point at;
  bool sampled = false;  // There may be more nodes that the scheduler would pass.

  bool Has(std::uint32_t id) const { return id < by_id.size() && by_id[id]; }
};

// After each transition, the PendingCharges on the nodes are made to match the pod's record, so a
// pod is charged on at most one node. So is the NodeTable's index. Room that is kept for any other
// reason is a Hold, in HoldTable.
//
// The caller passes the time in. Not thread-safe; the Cache owns it and guards it.
class UnboundPods {
 public:
  // On how many of its best nodes a pod that has passed filter contests room. See Contest().
  static constexpr std::size_t kContestedNodes = 64;

  // `nodes` must outlive this object.
  explicit UnboundPods(NodeTable& nodes) : nodes_(nodes) {}
  UnboundPods(const UnboundPods&) = delete;

  // Transitions that the pod watch causes.

  // Records the pod's status.nominatedNodeName, which is empty if it has none. `listing` is as in
  // CachedPod.
  void Nominate(const PendingPod& pod, const std::string& node, std::uint32_t listing,
                Clock::time_point now);
  // Ends the nominations of the pods that a complete list of pods did not contain.
  void DropUnlistedNominations(std::uint32_t listing);
  // Makes a pod wait that may have been refused before this process began. Room on any node will
  // wake it.
  void Adopt(const PendingPod& pod, Clock::time_point now);
  // Drops the record and the charge of a pod that is bound, has ended or is deleted.
  void Forget(const std::string& uid);

  // Transitions that filter causes. They do not apply to a pod that is Reserved.

  // Only room on one of `candidates`, or on a node that joins later, will wake the pod. The
  // scheduler has ruled out the other nodes itself, and notices by itself when that changes. A pod
  // whose candidates are a sample is never woken; it is steered instead.
  void Refuse(const PendingPod& pod, Candidates candidates, Clock::time_point now);
  // Why filter has refused samples for the pod, which must be Waiting. The caller adds to it.
  std::vector<Refusal>& SampleReasonsOf(const std::string& uid) {
    return records_.at(uid).sample_reasons;
  }
  // Whether filter may refuse a pod that fits, to send it to a better node. It may only for a while
  // from the first time that it asks, so that nothing can keep such a pod waiting for long.
  bool AllowDetour(const PendingPod& pod, Clock::time_point now);
  // `best_nodes` are the ids of the nodes that passed: all of them for a pod that awaits a volume,
  // and otherwise at most kContestedNodes.
  void Pass(const PendingPod& pod, std::vector<std::uint32_t> best_nodes, Clock::time_point now);
  // For a pod that has passed filter and will not be bound in this attempt.
  void Requeue(const std::string& uid);

  // Transitions that bind causes.

  void Reserve(const PendingPod& pod, const std::string& node, const Placement& placement,
               Clock::time_point now);
  // Notes that the Binding of a reserved pod is being posted again.
  void ResendBinding(const std::string& uid);
  // Records the API server's answer to a Binding. A failure frees the room, unless this Binding or
  // an earlier one ended as Unknown and may therefore still take effect.
  void FinishBinding(const std::string& uid, const absl::Status& answer, Clock::time_point now);
  // Records what a direct read of a reserved pod showed: `node` is its spec.nodeName, or none if
  // the pod has ended or is gone. Frees the room if the pod is not on the reserved node, though a
  // pod that is merely unbound must be seen so twice.
  void Recheck(const std::string& uid, const std::optional<std::string>& node,
               Clock::time_point now);

  // Transitions that room and time cause.

  // Wakes the waiting pods that now fit `node`, and returns whether there were any. If the node has
  // only just joined, the scheduler may yet rule it out, so those pods also go on waiting.
  bool Wake(const CachedNode& node);
  // Charges a waiting pod on `node` until the watch shows it nominated there, so that no other pod
  // is steered to the same room meanwhile.
  void ExpectNomination(const std::string& uid, const std::string& node, Clock::time_point now);
  void Expire(Clock::time_point now);

  // Takes a pod out of the NodeTable's index for as long as it lives, so that the pod is not
  // counted as its own neighbour. No transition may happen meanwhile.
  class Unlisted {
   public:
    Unlisted(UnboundPods& pods, const std::string& uid);
    Unlisted(const Unlisted&) = delete;
    ~Unlisted();

   private:
    ClusterIndex& index_;
    const PodTraits* traits_ = nullptr;
    ClusterIndex::Spot spot_;
  };

  // Returns true the first time that it is called for a pod, so that the pod is warned only once.
  bool MarkWarned(const PendingPod& pod, Clock::time_point now);

  bool Contains(const std::string& uid) const { return records_.contains(uid); }
  PodState StateOf(const std::string& uid) const;
  std::size_t waiting_count() const { return waiting_count_; }
  bool AnyWaitingPodHasClaims() const;
  // Visits each waiting pod with the time of its latest refusal, and the number of its refusals.
  void ForEachRefusal(absl::FunctionRef<void(Clock::time_point, int)> visit) const;
  // The pod as filter or bind saw it, or null unless it is in `state`.
  const PendingPod* Find(const std::string& uid, PodState state) const;
  // Null unless the pod is Reserved.
  const Reservation* FindReservation(const std::string& uid) const;
  // `edit` may give a waiting pod another allowance.
  void EditWaitingPods(absl::FunctionRef<void(PendingPod&)> edit);
  void ForEachReservation(
      absl::FunctionRef<void(const PendingPod&, const Reservation&)> visit) const;

  // Empty if the pod has no nomination.
  std::string_view NominatedNodeOf(const std::string& uid) const;
  // Null unless filter has refused the pod, and has not passed it since.
  const Candidates* FindCandidates(const std::string& uid) const;
  // Whether the pod is reserved, or passed filter so recently that its bind is still expected.
  bool IsBeingBound(const std::string& uid, Clock::time_point now) const;

  // The scheduler starts on the next pod before it binds the previous one, and does not say which
  // node it chose. So a pod that has just passed filter contests room on each of its best nodes.
  // Returns none if `pod` fits `node` even if all such pods go there.
  struct Contested {
    Clock::time_point latest;  // When the latest of those pods passed.
    bool by_volume = false;    // One of them awaits a volume, and so cannot afford to lose.
  };
  std::optional<Contested> Contest(const CachedNode& node, const PendingPod& pod,
                                   Clock::time_point now) const;
  bool AnyContestByVolume(Clock::time_point now) const;
  // Charges `ledger` with the pods, other than `pod`, that contest room on `node`.
  std::optional<Contested> ChargeContestants(const CachedNode& node, const PendingPod& pod,
                                             bool only_by_volume, Clock::time_point now,
                                             std::optional<Node>& ledger) const;
  // Calls `settle` for each pod that awaits a volume and each node that it contests, until that
  // returns true because it has given the pod a hold there. The pod then contests no node.
  void SettleContests(absl::FunctionRef<bool(const PendingPod&, const CachedNode&)> settle);

  // Returns none if the scheduler has tried again all the pods that were woken for `node`.
  // Otherwise returns, by node id, the nodes that passed the scheduler's filters for one of them.
  std::optional<std::vector<bool>> CandidatesOfPodsWokenFor(const CachedNode& node) const;

 private:
  struct Nomination {
    std::string node;
    SharedDemand demand;
    std::uint32_t listing = 0;
  };
  struct Wait {
    bool anywhere = false;  // The pod was adopted, so its candidates are not known.
    Candidates candidates;
    std::set<std::uint32_t> woken_for;  // Node ids.
  };
  struct Expected {
    std::string node;
    Clock::time_point until;
  };
  struct Record {
    PendingPod pod;
    PodState state = PodState::kQueued;
    Clock::time_point since;  // When the scheduler or the watch last moved it to a state.
    bool warned = false;
    std::string charged_node;  // Where its PendingCharge is, if it has one.
    // The pod is in the index, at `listed_on`, unless these traits are null.
    std::shared_ptr<const PodTraits> listed_traits;
    ClusterIndex::Spot listed_on;
    std::vector<Refusal> sample_reasons;
    int refusals = 0;
    std::optional<Clock::time_point> first_detour;

    std::optional<Nomination> nomination;
    std::optional<Expected> expected;       // In Waiting. It takes the place of the nomination.
    Wait wait;                              // In Waiting and Woken.
    std::vector<std::uint32_t> best_nodes;  // In PassedFilter. Sorted.
    Reservation reservation;                // In Reserved.
  };

  // The pod's record, which is created if there is none.
  Record& Open(const PendingPod& pod, Clock::time_point now);
  // The only function that changes a record's state.
  void Enter(Record& record, PodState state);
  // Enters Queued or Nominated. Erases the record if it then has nothing to remember.
  void Rest(Record& record);
  // For a record whose nomination has been set or cleared. May erase it.
  void NominationChanged(Record& record);
  // The node and the charge that the record calls for, if any.
  static std::optional<std::pair<std::string, PendingCharge>> WantedCharge(const Record& record);
  void UpdateCharge(Record& record);
  void UpdateIndex(Record& record);

  NodeTable& nodes_;
  std::map<std::string, Record> records_;  // By UID.
  // Enter() keeps these two in step with the records.
  std::vector<Record*> passed_;  // The records in PassedFilter, oldest first.
  std::size_t waiting_count_ = 0;
};

}  // namespace berth::extender
