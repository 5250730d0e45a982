// A node as a set of pools: the whole node, each NUMA node and each disk. A pool has an account for
// each of its resources, which says how much there is and how much pods have been charged.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "core/model/config.h"
#include "core/model/demand.h"
#include "core/model/report.h"

namespace berth {

// A pool's capacity depends on the pod that asks. This says which capacity applies.
struct Basis {
  // Whether outside load, and what pods use beyond their requests, take room away. For a critical
  // pod they do not.
  bool load = true;
  // Whether the pod's memory is bound to its NUMA nodes. If it is, memory is not overcommitted.
  bool bound_memory = false;
};

// One resource in one pool.
struct Account {
  Resource resource;
  Amount requested = 0;
  std::array<Amount, 4> capacities{};  // The capacity for each of the four values of Basis.

  Amount Capacity(Basis basis = {}) const {
    return capacities[(basis.load ? 0 : 1) + (basis.bound_memory ? 2 : 0)];
  }
  // What a further pod could request. It is negative if the pool is overbooked.
  Amount Room(Basis basis = {}) const { return Capacity(basis) - requested; }
};

// The accounts of one pool. It points into a Node, and must not outlive it.
using Pool = std::span<const Account>;

// What placement needs to know about a disk besides its accounts.
struct DiskTraits {
  bool offers_slots = false;
  bool charges_slots = false;  // Some resource of the disk has a `perSlot` amount.
  bool cordoned = false;
  bool in_service = false;  // The disk is healthy and is not cordoned.
  // The NUMA nodes that the disk is attached to, as positions in the report's list. Empty if they
  // are unknown.
  absl::InlinedVector<int, 4> numa;
};

// What is known about a node apart from its report: from its Node object, and from the reader's
// clock.
struct NodeFacts {
  Amounts allocatable;
  // The ids or paths in the Node's annotation berth.dev/cordoned-disks.
  std::vector<std::string> cordoned_disks;
  bool stale = false;  // The report is too old to be trusted.
  bool operator==(const NodeFacts&) const = default;
};

// The pools of one node, with the charges of its pods. A Node is a value that shares ownership of
// its report. Building one takes microseconds, so when a pod leaves, the caller builds a new one;
// Release() only answers what would be if a pod left. Const methods are thread-safe.
//
// A scan over thousands of nodes is limited by cache misses, so what Place() reads is kept in two
// blocks of memory: this object and its accounts.
class Node {
 public:
  // Builds a node on which nothing is charged; BuildNode() also charges its pods. `source` is null
  // for a node that has no report.
  Node(const NodeFacts& facts, std::shared_ptr<const Report> source, const Policy& policy);

  bool has_report() const { return report_ != nullptr; }
  const Report& report() const;  // Returns an empty report if the node has none.
  bool stale() const { return stale_; }
  bool plugin_stopping() const { return plugin_stopping_; }
  bool observing() const { return observing_; }  // The report's mode is kObserve.
  bool can_pin() const { return can_pin_; }      // The report has no `numa_refusal`.
  // Whether the kubelet fails a pod that fits no single NUMA node.
  bool kubelet_aligns() const { return kubelet_aligns_; }
  // Whether some NUMA node has a KubeletSupply, so that any pod may have grants.
  bool has_kubelet_supplies() const { return has_kubelet_supplies_; }
  // Whether the kubelet pins all of the pod's containers, so that Berth need not.
  bool KubeletPins(const Demand& demand) const;
  // Whether outside load takes room away on this node. If not, it only lowers the node's score.
  bool load_refuses() const { return load_refuses_; }

  // How many NUMA nodes or disks the report lists.
  int pool_count(Scope kind) const { return pool_counts_[kind]; }
  int disk_count() const { return pool_count(Scope::kDisk); }
  // The accounts of one pool. `ref` must name a pool that exists.
  Pool pool(PoolRef ref) const {
    int position = ref.index;
    if (ref.scope != Scope::kNuma) position += pool_count(Scope::kNuma);
    if (ref.scope == Scope::kNode) position += pool_count(Scope::kDisk);
    return {accounts_.data() + starts_[position], accounts_.data() + starts_[position + 1]};
  }
  // The whole node's pool. It has an account for every resource that is allocatable or reported.
  Pool whole() const { return pool({}); }
  const DiskTraits& disk(int index) const { return disks_[index]; }

  // An empty `disk_class` matches every disk.
  bool DiskIsOfClass(int index, std::string_view disk_class) const {
    return disk_class.empty() || disk_class == report_->disks[index].disk_class;
  }
  // Whether the disk may give a new pod a scratch folder. This does not check that it has room.
  bool OffersScratch(int index, std::string_view disk_class = {}) const {
    return disk(index).offers_slots && disk(index).in_service && DiskIsOfClass(index, disk_class);
  }

  // The kind of pool in which this node accounts for `resource`. For a declared type, that is the
  // kind of pool in which the report lists it.
  Scope ScopeOf(Resource resource) const;
  // Whether the report lists the resource in any pool.
  bool Reports(Resource resource) const;
  // Whether the report gives the resource a different unit from the one in the policy, as it may
  // while a change of the configuration rolls out.
  bool UnitConflicts(Resource resource) const;

  // Whether `placement` is well formed for `demand`: it names as many pools as the pod asks for,
  // none of them twice, and all of them exist. Room is not checked. A pod can write its own
  // annotation, so a proposed placement that fails this check is ignored.
  bool Describes(const Demand& demand, const Placement& placement) const;

  // Calls `visit` for each amount that a pod with this placement is charged, on the whole node too.
  // The same pool and resource come up twice if a disk holds both a scratch folder and a volume of
  // the pod. A pool that the report does not list is skipped.
  void ForEachCharge(const Demand& demand, const Placement& placement,
                     absl::FunctionRef<void(PoolRef, Resource, Amount)> visit) const;
  // Charges a pod, whether or not it fits, and counts it against the node's allocatable `pods`.
  void Charge(const Demand& demand, const Placement& placement);
  // Charges one amount. It does nothing if the pool has no account for `resource`.
  void Charge(PoolRef ref, Resource resource, Amount amount);
  // Each undoes the Charge() with the same arguments.
  void Release(const Demand& demand, const Placement& placement);
  void Release(PoolRef ref, Resource resource, Amount amount);
  // Replaces all that is charged to one account, which must exist.
  void SetRequested(PoolRef ref, Resource resource, Amount amount) {
    accounts_[FindResource(pool(ref), resource) - accounts_.data()].requested = amount;
  }
  // What a pod with this placement is charged of one resource in one pool.
  Amount ChargeIn(const Demand& demand, const Placement& placement, PoolRef ref,
                  Resource resource) const;
  // Whether a pod with this placement has reserved some of what `shortfall` is about.
  bool Suffers(const Demand& demand, const Placement& placement, const Shortfall& shortfall) const {
    const std::optional<PoolRef> ref = report().FindPool(shortfall.scope, shortfall.pool);
    return ref && ChargeIn(demand, placement, *ref, shortfall.resource) > 0;
  }

 private:
  struct Listed {
    Resource resource;
    Scope scope = Scope::kNode;
    bool unit_conflicts = false;
  };
  using ChargeVisitor = absl::FunctionRef<void(PoolRef, Resource, Amount)>;

  void Open(const Supplies& supplies, Scope scope, const Policy& policy);
  // Adds to the pool that was opened last.
  void OpenKubeletAccounts(const std::vector<KubeletSupply>& supplies);
  void ForEachKubeletCharge(const Demand& demand, const Placement& placement,
                            ChargeVisitor visit) const;

  std::shared_ptr<const Report> report_;
  bool stale_ = false;
  bool plugin_stopping_ = false;
  bool observing_ = false;
  bool can_pin_ = false;
  bool load_refuses_ = false;
  bool kubelet_aligns_ = false;
  bool has_kubelet_supplies_ = false;
  ByPoolKind<int> pool_counts_;
  // The accounts of each NUMA node, then of each disk, then of the whole node.
  std::vector<Account> accounts_;
  // Where each pool begins in accounts_. One more entry marks the end of the last pool.
  absl::InlinedVector<std::uint32_t, 16> starts_;
  absl::InlinedVector<Listed, 8> listed_;
  absl::InlinedVector<DiskTraits, 4> disks_;
};

}  // namespace berth
