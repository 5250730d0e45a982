// One node as the extender knows it: its Node object, its report (the status of its NodeBerth), the
// pods that are bound to it, and the room that is held there for pods that are not bound yet.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/model/rate_quota.h"
#include "core/placement/make_room.h"
#include "extender/cache/cached_pod.h"
#include "kube/objects/node_berth.h"
#include "kube/objects/node_object.h"

namespace berth::extender {

// The Node, the report and the pods arrive on separate watches, so any of them may be missing.
//
// The node's ledger (a berth::Node: its pools with every pod charged) is built only when it is
// needed, so a burst of changes costs one build. Const methods therefore write too, and no method
// is thread-safe.
class CachedNode {
 public:
  // `policy` and `volumes` must outlive the node.
  CachedNode(std::string name, std::uint32_t id, const Policy& policy, const Volumes& volumes)
      : name_(std::move(name)), id_(id), policy_(policy), volumes_(volumes) {}

  const std::string& name() const { return name_; }
  // A small number, suitable as an index. It is given to another node once this one is forgotten.
  std::uint32_t id() const { return id_; }
  // Whether the Node object exists, and when the extender first saw it.
  bool exists() const { return exists_; }
  Clock::time_point joined_at() const { return joined_at_; }
  const std::string& zone() const { return zone_; }
  // Whether the Node has a PreferNoSchedule taint.
  bool softly_tainted() const { return softly_tainted_; }
  // The position of the taint berth.dev/not-ready in spec.taints, or -1.
  int startup_taint() const { return startup_taint_; }
  NodeTraits traits() const { return {name_, labels_, taints_, unschedulable_}; }
  const NodeFacts& facts() const { return facts_; }
  // Whether nothing at all is known about the node, so that it can be forgotten.
  bool empty() const {
    return !exists_ && !berth_.report && pods_.empty() && charges_.empty() && holds_.empty();
  }

  // Null if the node has no report, or if the report belongs to an earlier Node of the same name.
  const Report* report() const;
  Clock::time_point reported_at() const { return berth_.at; }
  bool stale() const { return facts_.stale; }
  std::span<const CachedPod> pods() const { return pods_; }
  const CachedPod* FindPod(std::string_view uid) const;
  std::span<const PendingCharge> charges() const { return charges_; }
  std::span<const Hold> holds() const { return holds_; }
  const Hold* FindHold(std::string_view uid) const;
  // The holds whose pods have not taken their room yet, and the nominations in the form of holds.
  std::span<const Hold> OpenHolds() const;
  // Whether the object's labels, taints and cordon are those that the node has.
  bool HasTraitsOf(const kube::NodeObject& object) const {
    return exists_ && labels_ == object.labels && taints_ == object.taints &&
           unschedulable_ == object.unschedulable;
  }
  // Whether a hold or a nomination keeps room here. If not, equal demands get equal answers.
  bool keeps_room() const { return keeps_room_; }
  bool MustWaitForPlugin(const Demand& demand) const;
  // Whether a new pod is charged on several NUMA nodes, until the report says which one it got.
  bool AwaitsKubeletChoice(Clock::time_point now) const;

  // Each of the methods that change the node returns whether the change may have made room for a
  // pod that did not fit before.
  bool SetNode(const kube::NodeObject& object, Clock::time_point now);
  bool ClearNode();
  // `age` is how long ago the report was written; without one, it was written just now. Seeing the
  // same report again, as in a new list, does not make it younger.
  bool SetReport(kube::NodeBerth berth, std::optional<Clock::duration> age, Clock::time_point now);
  bool ClearReport();
  // Marks the report as stale if it was written before `limit`, and as fresh otherwise.
  bool ExpireReportBefore(Clock::time_point limit);
  // Adds or updates a bound pod. It takes the place of any pending charge for the same pod.
  bool PutPod(CachedPod pod);
  bool RemovePods(absl::FunctionRef<bool(const CachedPod&)> which);
  // Makes the pod no victim before `until`.
  void Exempt(std::string_view uid, Clock::time_point until);
  bool PutCharge(PendingCharge charge);
  bool RemoveCharge(std::string_view uid);
  // Only HoldTable calls these two.
  bool PutHold(Hold hold);
  bool RemoveHold(std::string_view uid);
  // Call this after a PersistentVolume or a claim has changed, since the disk that a pod is charged
  // on can depend on them. `is_affected` says whether the change concerns a claim.
  bool NoteVolumesChanged(absl::FunctionRef<bool(const std::string&)> is_affected);

  // Whose room a pod has to leave alone.
  enum class Respect {
    kNobody,
    kPrior,     // That of the holds and nominations that keep it out.
    kEverybody  // Also that of lower priorities, which it takes only if it must.
  };
  // The ledger by which `pod` is judged. It charges the bound pods, the reservations, and the held
  // room that `respect` names. The pods in `joining` are charged too, unless they already are.
  Node LedgerFor(const PendingPod& pod, Respect respect = Respect::kPrior,
                 std::span<const CachedPod> joining = {}) const;
  // Whether `pod` fits LedgerFor(pod), and how well. The latest answer is remembered until the node
  // changes, so a run of equal pods costs one pointer comparison for each node.
  Rating Rate(const PendingPod& pod) const;
  // For a pod that fits: whether it would run unpinned here, or take room that is held for a pod of
  // lower priority.
  bool IsCompromise(const PendingPod& pod) const;
  // The node's pools with the bound pods and the reservations charged, and no held room.
  const Node& Ledger() const;
  // Whether kube-scheduler's own count of the node's totals leaves no room for the pod.
  bool LacksAllocatableFor(const Demand& demand) const {
    return CheckAllocatable(Ledger(), facts_, demand).has_value();
  }

  // Where one of the node's pods is charged.
  const Placement& PlacementOf(const CachedPod& pod) const;
  // Adds the bandwidth and IOPS that the bound pods of one namespace are charged here.
  void AddRateCharges(const std::string& ns, RateCharges& sum) const;
  // The lowest priority among the pods that could be victims, or INT32_MAX.
  std::int32_t LowestPriority() const;
  // The node as a search for room sees it. The result points into `node_pods`, which is
  // overwritten, and is valid until the node changes.
  Occupancy Occupy(Clock::time_point now, std::vector<NodePod>& node_pods) const;

 private:
  struct Berth {
    std::shared_ptr<const Report> report;
    std::string owner;  // The UID of the Node that the report was written for.
    std::optional<kube::WallTime> observed_at;
    Clock::time_point at;
  };

  using Moves = std::vector<std::pair<std::string, Placement>>;

  // `moves` receives the pods that are charged elsewhere than they propose, by UID.
  Node Build(std::span<const CachedPod> joining, bool without_deleting,
             Moves* moves = nullptr) const;
  const Placement& ChargedAt(std::string_view uid, const Placement* proposal) const;
  Rating RateBesideHolds(const PendingPod& pod) const;
  // Drops everything that was computed from the node's state. Always returns true.
  bool Changed();

  // The members that a scan over thousands of nodes reads come first, to share a cache line.
  mutable SharedDemand rated_;
  mutable const PodMix* rated_mix_ = nullptr;
  mutable Rating rating_;
  bool keeps_room_ = false;
  bool softly_tainted_ = false;
  mutable bool ledger_reads_volumes_ = false;
  mutable std::optional<Node> ledger_;
  mutable Moves moves_;  // Of ledger_.
  mutable std::optional<std::vector<Hold>> open_holds_;
  mutable std::optional<std::int32_t> lowest_priority_;
  mutable std::unique_ptr<std::map<std::string, RateCharges>> rate_charges_;  // By namespace.

  const std::string name_;
  const std::uint32_t id_;
  Clock::time_point joined_at_;
  const Policy& policy_;
  const Volumes& volumes_;
  bool exists_ = false;
  std::string uid_;
  std::string zone_;
  Labels labels_;
  std::vector<Taint> taints_;
  bool unschedulable_ = false;
  int startup_taint_ = -1;
  NodeFacts facts_;
  Berth berth_;
  std::vector<CachedPod> pods_;
  std::vector<PendingCharge> charges_;
  std::vector<Hold> holds_;
};

}  // namespace berth::extender
