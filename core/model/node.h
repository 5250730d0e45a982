// A node as pools of resources, with what its pods have been charged in each.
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

// Which parts of the room rule apply to a given pod.
struct Basis {
  bool load = true;           // Outside and unreserved use count.
  bool bound_memory = false;  // Its memory is bound, so memory cannot be overcommitted.
};

struct Account {
  Resource resource;
  Amount requested = 0;
  std::array<Amount, 4> capacities{};  // For each Basis.

  Amount Capacity(Basis basis = {}) const {
    return capacities[(basis.load ? 0 : 1) + (basis.bound_memory ? 2 : 0)];
  }
  // Negative where the pool is overbooked.
  Amount Room(Basis basis = {}) const { return Capacity(basis) - requested; }
};

// A view into a Node.
using Pool = std::span<const Account>;

// What choosing among disks takes, besides their accounts.
struct DiskTraits {
  bool offers_slots = false;
  bool charges_slots = false;  // A slot brings a default charge.
  bool cordoned = false;
  bool in_service = false;           // Healthy, and not cordoned.
  absl::InlinedVector<int, 4> numa;  // Positions in the report's list; empty where unknown.
};

// What the Node object and the reader's clock add to a report.
struct NodeFacts {
  Amounts allocatable;
  std::vector<std::string> cordoned_disks;  // Ids or paths.
  bool stale = false;                       // The report is too old to be trusted.
  bool operator==(const NodeFacts&) const = default;
};

// A value: cheap to build (microseconds), so callers build it anew instead of taking charges off.
// A scan over thousands of nodes is bound by cache misses, so what Place() reads lies in two
// blocks, this object and its accounts. Const methods are thread-safe.
class Node {
 public:
  // `source` is null for a node with no plugin. Nothing is charged yet; see also BuildNode().
  Node(const NodeFacts& facts, std::shared_ptr<const Report> source, const Policy& policy);

  bool has_report() const { return report_ != nullptr; }
  const Report& report() const;  // An empty one if there is none.
  bool stale() const { return stale_; }
  bool plugin_stopping() const { return plugin_stopping_; }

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

  // Any disk is of the empty class.
  bool DiskIsOfClass(int index, std::string_view disk_class) const {
    return disk_class.empty() || disk_class == report_->disks[index].disk_class;
  }
  // Whether a new pod may get a scratch folder on the disk, room aside.
  bool OffersScratch(int index, std::string_view disk_class = {}) const {
    return disk(index).offers_slots && disk(index).in_service && DiskIsOfClass(index, disk_class);
  }

  // A type that only this node knows has the scope at which its report lists it.
  Scope ScopeOf(Resource resource) const;
  // Whether the report lists the resource in any pool.
  bool Reports(Resource resource) const;
  // Whether the report gives the resource another unit than the policy does.
  bool UnitConflicts(Resource resource) const;

  // Whether `placement` has the shape that `demand` asks for, in pools that exist. Room is not
  // checked. An annotation that fails this is nonsense.
  bool Describes(const Demand& demand, const Placement& placement) const;

  // Calls `visit` with each charge of a pod so placed, those on the whole node included. One pool
  // and resource may come up twice. Pools that do not exist (any more) are passed over.
  void ForEachCharge(const Demand& demand, const Placement& placement,
                     absl::FunctionRef<void(PoolRef, Resource, Amount)> visit) const;
  // Charges a pod whether it fits or not, and counts it against allocatable `pods`.
  void Charge(const Demand& demand, const Placement& placement);
  void Charge(PoolRef ref, Resource resource, Amount amount);

 private:
  struct Listed {
    Resource resource;
    Scope scope = Scope::kNode;
    bool unit_conflicts = false;
  };
  void Open(const Supplies& supplies, Scope scope, const Policy& policy);

  std::shared_ptr<const Report> report_;
  bool stale_ = false;
  bool plugin_stopping_ = false;
  ByPoolKind<int> pool_counts_;
  std::vector<Account> accounts_;  // Of the NUMA nodes, the disks and the whole node.
  absl::InlinedVector<std::uint32_t, 16> starts_;  // Of each pool in accounts_, and then its end.
  absl::InlinedVector<Listed, 8> listed_;
  absl::InlinedVector<DiskTraits, 4> disks_;
};

}  // namespace berth
