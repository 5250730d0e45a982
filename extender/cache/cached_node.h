// One node as the extender knows it: its Node object, its report (the status of its NodeBerth), the
// pods that are bound to it, and the room that is held there for pods that are not bound yet.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/placement/place.h"
#include "extender/cache/demand_pool.h"
#include "extender/clock.h"
#include "kube/objects/node_berth.h"
#include "kube/objects/node_object.h"

namespace berth::extender {

// A pod that is bound to a node. The cache has one of these for every pod of the cluster, so it
// contains only what placement needs, and not even the pod's name.
struct CachedPod {
  std::string uid;
  SharedDemand demand;
  std::shared_ptr<const Placement> proposal;  // Its berth.dev/placement annotation, or null.
  bool deleting = false;
  // The number of the latest list of all pods that had begun when this pod was last seen.
  std::uint32_t listing = 0;
};

// Room on one node that is kept for a pod which is not bound yet. UnboundPods derives the holds
// from its pods' states, and decides when they end.
struct RoomHold {
  enum class Kind : std::uint8_t {
    kReservation,  // The pod is being bound. The room is kept from every other pod.
    kNomination,   // The pod waits for its victims. A pod of higher priority may take the room.
  };

  Kind kind = Kind::kReservation;
  std::string uid;
  SharedDemand demand;
  std::shared_ptr<const Placement> placement;  // Null for a nomination, which names only the node.
};

// A pod that the scheduler is trying to place.
struct PendingPod {
  std::string ns;
  std::string name;
  std::string uid;
  SharedDemand demand;
  // The pod needs a NUMA node or a disk, and has a PersistentVolumeClaim that is not bound. The
  // scheduler binds the claim before it calls bind. That takes seconds, and a local volume then
  // ties the pod to that node for good.
  bool awaits_volume = false;
};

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
  // Whether nothing at all is known about the node, so that it can be forgotten.
  bool empty() const { return !exists_ && !berth_.report && pods_.empty() && holds_.empty(); }

  // Null if the node has no report, or if the report belongs to an earlier Node of the same name.
  const Report* report() const;
  Clock::time_point reported_at() const { return berth_.at; }
  bool stale() const { return facts_.stale; }
  std::span<const CachedPod> pods() const { return pods_; }
  const CachedPod* FindPod(std::string_view uid) const;
  const RoomHold* FindHold(std::string_view uid) const;
  bool has_nominations() const { return has_nominations_; }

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
  // Adds or updates a bound pod. It takes the place of any hold for the same pod.
  bool PutPod(CachedPod pod);
  bool RemovePods(absl::FunctionRef<bool(const CachedPod&)> which);
  bool PutHold(RoomHold hold);
  bool RemoveHold(std::string_view uid);
  // Call this after a PersistentVolume or a claim has changed, since the disk that a pod is charged
  // on can depend on them. `is_affected` says whether the change concerns a claim.
  bool NoteVolumesChanged(absl::FunctionRef<bool(const std::string&)> is_affected);

  // The ledger by which `pod` is judged. It charges the bound pods, the reservations, and the
  // nominations of other pods whose priority is at least that of `pod`. The pods whose UIDs are in
  // `leaving` are left out. Those in `joining` are charged too, unless they already are.
  Node LedgerFor(const PendingPod& pod, std::span<const std::string> leaving = {},
                 std::span<const CachedPod> joining = {}) const;
  // Whether `pod` fits LedgerFor(pod), and how well. The latest answer is remembered until the node
  // changes, so a run of equal pods costs one pointer comparison for each node.
  Rating Rate(const PendingPod& pod) const;

 private:
  struct Berth {
    std::shared_ptr<const Report> report;
    std::string owner;  // The UID of the Node that the report was written for.
    std::optional<kube::WallTime> observed_at;
    Clock::time_point at;
  };

  Node Build(std::span<const std::string> leaving, std::span<const CachedPod> joining,
             bool without_deleting) const;
  const Node& Ledger() const;
  // Drops everything that was computed from the node's state. Always returns true.
  bool Changed();

  // The members that a scan over thousands of nodes reads come first, to share a cache line.
  mutable SharedDemand rated_;
  mutable Rating rating_;
  bool has_nominations_ = false;
  bool softly_tainted_ = false;
  mutable bool ledger_reads_volumes_ = false;
  mutable std::optional<Node> ledger_;

  const std::string name_;
  const std::uint32_t id_;
  Clock::time_point joined_at_;
  const Policy& policy_;
  const Volumes& volumes_;
  bool exists_ = false;
  std::string uid_;
  std::string zone_;
  int startup_taint_ = -1;
  NodeFacts facts_;
  Berth berth_;
  std::vector<CachedPod> pods_;
  std::vector<RoomHold> holds_;
};

}  // namespace berth::extender
