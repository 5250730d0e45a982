// The extender's memory of the cluster: what the watches have shown, and what it has itself
// promised to pods that are not bound yet.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/placement/node_sampler.h"
#include "extender/cache/answers.h"
#include "extender/cache/rate_quotas.h"
#include "extender/room/steering.h"
#include "kube/objects/pod.h"

namespace berth::extender {

// A pod with the room that bind has set aside for it. This is a copy of the cache's record.
struct ReservedPod {
  PendingPod pod;
  Reservation reservation;
};

// Thread-safe. One private lock guards everything, so checking for room and reserving it are one
// step. No method does I/O or parses anything, and none reads any clock but the one it was given.
// unbound_pods.h shows how the methods move a pod from state to state. Filter is in
// cache_filter.cc. The methods about holds, victims and steering are in cache_room.cc, and leave
// the decisions to extender/room/.
class Cache {
 public:
  // `tries_all_nodes` is as in SchedulerSettings.
  Cache(const Config& config, TimeSource now, bool tries_all_nodes = false);

  // Only the policy's mix ever changes, and only the cache may read that.
  const Policy& policy() const { return nodes_.policy(); }
  Clock::time_point Now() const { return now_(); }

  // For the watches.

  void PutNode(const kube::NodeObject& object);
  void RemoveNode(std::string_view name);
  // `age` is how long ago the report was written; without one, it was written just now.
  void PutReport(kube::NodeBerth berth, std::optional<Clock::duration> age);
  void RemoveReport(std::string_view name);
  // What the NodeBerth of `node` says is held there.
  void PutStoredHolds(const std::string& node, kube::StoredHolds stored);
  void PutBudget(DisruptionBudget budget);
  void RemoveBudget(const std::string& ns, const std::string& name);
  void NoteBudgetsListed();
  // An empty selector removes the Service.
  void PutService(const std::string& ns, const std::string& name, Requirements selector);
  // An empty `hard` removes the quota.
  void PutQuota(const std::string& ns, const std::string& name, Amounts hard);
  void PutVolume(Volume volume);
  void RemoveVolume(const std::string& name);
  void PutClaim(const std::string& key, Claim claim);
  void RemoveClaim(const std::string& key);
  void PutPod(const kube::Pod& pod);
  void RemovePod(const kube::Pod& pod);
  // Call this after PutPod() for a pod that the scheduler found unschedulable `age` ago.
  void PutUnschedulablePod(const kube::Pod& pod, kube::SchedulingNeeds needs, Clock::duration age);
  // Makes an unbound pod wait that an earlier process may have refused.
  void AdoptWaitingPod(const kube::Pod& pod);
  // Makes the next WakePods() try the waiting pods on every node, and not only on those that have
  // changed. Pods that were just adopted may have come to fit at any time before.
  void ReconsiderAllNodes();
  // Bound and nominated pods that are not put between these two calls are removed.
  void BeginPodList();
  void EndPodList();

  // For filter, prioritize and preempt.

  // Chooses the nodes that the scheduler may bind the pod to. It can wait up to 100 ms for the bind
  // of a pod that competes for the same room. An error makes the scheduler try again shortly.
  absl::StatusOr<Filtered> Filter(const kube::Pod& pod, const kube::SchedulingNeeds& needs,
                                  std::span<const std::string_view> candidates);
  std::vector<Rating> Rate(const kube::Pod& pod, std::span<const std::string_view> candidates);
  // Answers the scheduler's `proposals` with the victims that it is to delete, if any, and holds
  // their room for the pod.
  std::optional<Victims> Preempt(const kube::Pod& pod, kube::SchedulingNeeds needs,
                                 std::span<const Victims> proposals);
  // Returns true the first time that it is called for a pod.
  bool MarkWarned(const kube::Pod& pod);

  // For bind.

  // The scheduler tells bind only a pod's name and UID. This returns the pod as filter saw it.
  std::optional<PendingPod> FindPassedPod(const std::string& uid) const;
  PendingPod ToPendingPod(const kube::Pod& pod);
  // Checks that the pod still fits `node`, and sets its room aside. `claims` has the pod's claims
  // as they are at this moment, and `unseen` has pods on the node that the watch may not have
  // shown. Returns none if the pod is on that node already, and FailedPrecondition if it does not
  // fit. Otherwise the caller must post the Binding and then call FinishBinding().
  absl::StatusOr<std::optional<Reservation>> Reserve(PendingPod pod, const std::string& node,
                                                     const Volumes& claims,
                                                     std::span<const kube::Pod> unseen);
  // For a bind that failed before it could call Reserve().
  void AbandonBind(const std::string& uid);
  void FinishBinding(const std::string& uid, const absl::Status& answer);
  // The scheduler clears the nomination of a pod whose bind has failed, and tries the pod again a
  // second later. A pod that was steered to `node` must have a new nomination by then, or it would
  // be refused on a sample and queue up behind all the other refused pods.
  void SteerAfterFailedBind(const std::string& uid, const std::string& node);
  // The UIDs of the reserved pods about whose Binding nothing has been heard for `age`.
  std::vector<std::string> OverdueReservations(Clock::duration age) const;
  std::optional<ReservedPod> FindOverdueReservation(const std::string& uid,
                                                    Clock::duration age) const;
  // Records a direct read of the pod, as UnboundPods::Recheck() does. The read is ignored if the
  // reservation has changed since `asked` was copied.
  void Recheck(const ReservedPod& asked, const std::optional<std::string>& node);

  // For the controllers and the metrics.

  // Applies the passing of time to reports, holds and pods. Call it a few times a second.
  void Expire();
  // Wakes the waiting pods that have come to fit since the last call, and returns the nodes that
  // they fit.
  std::vector<std::string> WakePods();
  // Whether the scheduler has yet to try again some pod that was woken for `node`.
  bool OwesWakeUp(std::string_view node) const;
  // Another Node whose change would wake those pods, preferably one that the scheduler's own
  // filters passed for them. Successive values of `turn` give different Nodes.
  std::optional<std::string> SubstituteForWakeUp(std::string_view node, std::size_t turn) const;

  // Decides on victims and holds for the waiting pods. Call it a few times a second, but only on
  // the leader, and only while the cache is complete and up to date.
  void PlanRoom();
  std::vector<Notice> TakeNotices();
  // Looks for nodes for the pods that were refused on a sample. Call it many times a second, under
  // the same conditions.
  void SteerPods();
  // The UIDs of the pods for which FindTrial() has something new.
  std::vector<std::string> TakeTrials();
  // Each of these three returns what is still to be done, if anything.
  std::optional<EvictionOrder> FindVictimsOf(const std::string& uid) const;
  std::optional<EvictionOrder> FindVictimsOfShortfall(std::string_view node);
  std::optional<Trial> FindTrial(const std::string& uid);
  // The API server has refused to evict the pod, so other victims are chosen for a while.
  void ExemptFromEviction(std::string_view node, std::string_view uid);
  // Whether there may be spare pods. Some stay after the last profile has stopped lending.
  bool Lends() const { return lends_; }
  std::optional<Hold> FindHold(const std::string& uid) const;
  // The controller of the pod `uid`, which has ended, wants `wanted` pods with its claims.
  void NoteWantedPods(const std::string& uid, std::int64_t wanted);
  std::set<std::string> TakeNodesWithUnsavedHolds();
  kube::StoredHolds HoldsOn(std::string_view node) const;

  // `visit` runs under the lock. It must be quick, keep no reference, and not call the cache.
  void VisitNode(std::string_view name, absl::FunctionRef<void(const CachedNode&)> visit) const;
  void VisitNodes(absl::FunctionRef<void(const CachedNode&)> visit) const;
  void VisitHolds(absl::FunctionRef<void(const Hold&)> visit) const;
  void VisitRefusals(absl::FunctionRef<void(Clock::time_point latest, int count)> visit) const;
  // The name of some Node, if there is one. Successive values of `turn` give different Nodes.
  std::optional<std::string> AnyNode(std::size_t turn) const;
  std::size_t CountBoundPods() const;
  std::size_t CountWaitingPods() const;
  PodState StateOf(const std::string& uid) const;

 private:
  // The caller of each of these holds the lock.
  PendingPod MakePendingPod(const kube::Pod& pod);
  // Brings the pod's Demand::rate_allowance up to date, and returns whether it has grown.
  bool UpdateAllowance(PendingPod& pod, RateQuotas::Totals& totals);
  void UpdateAllowancesOfWaitingPods();
  CachedPod MakeCachedPod(const kube::Pod& pod);
  RoomContext Room();
  void PutBoundPod(const kube::Pod& pod);
  void ForgetUnbound(const std::string& uid);
  Verdict PlaceBesideHolds(const CachedNode& node, const PendingPod& pod, const Volumes& claims,
                           std::span<const CachedPod> joining) const;
  std::shared_ptr<const PodTraits> ShareTraits(const PodTraits& traits);
  // Whether the scheduler may have stopped looking before it had tried every node.
  bool MayBeSample(const kube::Pod& pod, std::span<const std::string_view> candidates) const;
  Candidates ToCandidates(const kube::Pod& pod, std::span<const std::string_view> names) const;
  void NoteRefused(const PendingPod& pod, Candidates candidates);
  absl::StatusOr<std::optional<Reservation>> ReserveAgain(const PendingPod& pod,
                                                          const std::string& node);

  const TimeSource now_;
  const Clock::duration stale_after_;
  const bool tries_all_nodes_;

  mutable std::mutex mutex_;
  // Notified when a pod leaves PassedFilter, which another pod's Filter() may be waiting for.
  std::condition_variable contest_ended_;
  ValuePool<Demand> demands_;
  ValuePool<PodRelations> relations_;
  ValuePool<PodTraits> traits_;
  ServiceSelectors services_;
  NodeTable nodes_;
  UnboundPods unbound_{nodes_};
  HoldTable holds_{nodes_};
  RateQuotas quotas_{nodes_, unbound_};
  bool any_allowance_ = false;  // Some waiting pod may have one.
  UnschedulablePods unschedulable_;
  DisruptionBudgets budgets_;
  bool budgets_known_ = false;
  std::atomic<bool> lends_ = nodes_.policy().lends;
  bool any_adopted_ = false;  // Since the scheduler was last asked to try all refused pods.
  std::vector<Notice> notices_;
  std::vector<std::string> trials_;
  SteeringQueue steering_;
  Clock::time_point next_lesson_;  // When the pod mix is next learned.
  NodeSampler sampler_;
  std::uint32_t listing_ = 0;  // How many lists of all pods have begun.
};

}  // namespace berth::extender
