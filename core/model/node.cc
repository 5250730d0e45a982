#include "core/model/node.h"

#include "core/model/shares.h"

namespace berth {
namespace {

Account OpenAccount(Supply supply, bool stale, bool plugin_stopping) {
  // A stopping plugin offers no slots, to turn away extenders that do not know `plugin_stopping`.
  // The slots still exist, and the pods that are already bound must be charged where they fit.
  if (plugin_stopping && supply.offered == 0 && IsSlotResource(supply.resource)) {
    supply.offered = kUnlimited;
  }
  // Space that others have filled is not load that a pod could ride out.
  Supply idle = supply;
  if (supply.resource != kDiskSpace) idle.external = idle.unreserved = 0;
  if (stale) supply = idle;

  // The four capacities are in the order in which Account::Capacity() indexes them.
  Account account{.resource = supply.resource};
  account.capacities[0] = supply.Capacity();
  account.capacities[1] = idle.Capacity();
  if (supply.resource == kMemory) {
    supply.overcommit = idle.overcommit = std::min(supply.overcommit, Factor{});
  }
  account.capacities[2] = supply.Capacity();
  account.capacities[3] = idle.Capacity();
  return account;
}

DiskTraits TraitsOf(const Disk& disk, const Report& report, const NodeFacts& facts) {
  const bool cordoned = std::ranges::any_of(
      facts.cordoned_disks, [&](const std::string& name) { return disk.IsCalled(name); });
  DiskTraits traits{.offers_slots = disk.scratch && FindResource(disk.resources, kDisk) != nullptr,
                    .charges_slots = std::ranges::any_of(disk.resources, &Supply::per_slot),
                    .cordoned = cordoned,
                    .in_service = disk.healthy && !cordoned};
  for (const int id : disk.numa_nodes) traits.numa.push_back(report.NumaIndex(id));
  return traits;
}

template <typename Items>
bool Distinct(const Items& items) {
  for (auto at = items.begin(); at != items.end(); ++at) {
    if (std::find(items.begin(), at, *at) != at) return false;
  }
  return true;
}

Amount SlotsAt(const std::vector<int>& slots, std::size_t position) {
  return position < slots.size() ? slots[position] : 1;
}

}  // namespace

Node::Node(const NodeFacts& facts, std::shared_ptr<const Report> source, const Policy& policy)
    : report_(std::move(source)),
      stale_(facts.stale),
      plugin_stopping_(report().plugin_stopping),
      observing_(report().mode == Mode::kObserve),
      can_pin_(report().numa_refusal.empty()),
      load_refuses_(!report().load_only_scores && !observing_) {
  for (const Scope kind : kPoolKinds) {
    pool_counts_[kind] = report().pool_count(kind);
    for (int index = 0; index < pool_count(kind); ++index)
      Open(report().SuppliesOf({kind, index}), kind, policy);
  }
  for (const Disk& disk : report().disks) disks_.push_back(TraitsOf(disk, report(), facts));
  Open(report().resources, Scope::kNode, policy);
  for (const Amounts::Entry& entry : facts.allocatable) {
    Account* account = FindResource(std::span(accounts_).subspan(starts_.back()), entry.resource);
    if (account == nullptr) {
      account = &accounts_.emplace_back(Account{.resource = entry.resource});
      account->capacities.fill(kUnlimited);
    }
    for (Amount& capacity : account->capacities) capacity = std::min(capacity, entry.amount);
  }
  starts_.push_back(accounts_.size());
  accounts_.shrink_to_fit();
}

void Node::Open(const Supplies& supplies, Scope scope, const Policy& policy) {
  starts_.push_back(accounts_.size());
  for (const Supply& supply : supplies) {
    accounts_.push_back(OpenAccount(supply, stale_, plugin_stopping_));
    Listed* listed = FindResource(listed_, supply.resource);
    if (listed == nullptr) listed = &listed_.emplace_back(Listed{supply.resource, scope});
    if (!supply.unit) continue;
    const std::optional<ResourceType> type = TypeOf(supply.resource, policy.types);
    listed->unit_conflicts |= type && type->unit != *supply.unit;
  }
}

const Report& Node::report() const {
  static const Report none;
  return report_ ? *report_ : none;
}

Scope Node::ScopeOf(Resource resource) const {
  if (resource == kNuma || resource.IsNative()) return Scope::kNuma;
  if (resource.IsBuiltIn()) return Scope::kDisk;
  const Listed* listed = FindResource(listed_, resource);
  return listed != nullptr ? listed->scope : Scope::kNode;
}

bool Node::Reports(Resource resource) const { return FindResource(listed_, resource) != nullptr; }

bool Node::UnitConflicts(Resource resource) const {
  const Listed* listed = FindResource(listed_, resource);
  return listed != nullptr && listed->unit_conflicts;
}

bool Node::Describes(const Demand& demand, const Placement& placement) const {
  const bool may_be_unpinned = demand.numa_preferred || !report().numa_refusal.empty();
  for (const Scope kind : kPoolKinds) {
    const std::size_t count = placement.pool_count(kind);
    if (kind == Scope::kNuma && count == 0 && may_be_unpinned) continue;
    if (count != demand.slots[kind].size()) return false;
    for (std::size_t at = 0; at < count; ++at) {
      if (!report().PoolAt(placement, kind, at)) return false;
    }
  }
  const std::vector<std::string>& volume_disks = placement.volume_disks;
  return volume_disks.size() <= demand.claims.size() &&
         !(volume_disks.empty() && demand.NamesVolumes()) && Distinct(placement.numa_nodes) &&
         Distinct(placement.disks) && Distinct(volume_disks) &&
         std::ranges::all_of(volume_disks,
                             [this](const std::string& id) { return report().DiskIndex(id) >= 0; });
}

void Node::ForEachCharge(const Demand& demand, const Placement& placement,
                         absl::FunctionRef<void(PoolRef, Resource, Amount)> visit) const {
  const auto charge = [&](PoolRef pool, const Charges& charges) {
    if (pool.index < 0) return;
    for (const Amounts::Entry& entry : charges) visit(pool, entry.resource, entry.amount);
  };
  for (const Amounts::Entry& entry : demand.requests) visit({}, entry.resource, entry.amount);

  for (const Scope kind : kPoolKinds) {
    const std::size_t count = placement.pool_count(kind);
    for (std::size_t at = 0; at < count; ++at) {
      const std::optional<PoolRef> pool = report().PoolAt(placement, kind, at);
      if (!pool) continue;
      Charges charges = PoolShare(*this, demand, kind, count);
      AddSlots(*this, *pool, SlotsAt(demand.slots[kind], at), charges);
      charge(*pool, charges);
    }
  }
  if (demand.slots[Scope::kDisk].empty()) {
    charge({Scope::kDisk, report().DefaultDiskIndex()},
           DefaultDiskShare(*this, demand, !placement.volume_disks.empty()));
  }
  for (const std::string& id : placement.volume_disks) {
    charge({Scope::kDisk, report().DiskIndex(id)},
           VolumeShare(demand, placement.volume_disks.size()));
  }
}

void Node::Charge(const Demand& demand, const Placement& placement) {
  Charge({}, kPods, 1);
  ForEachCharge(demand, placement, [this](PoolRef ref, Resource resource, Amount amount) {
    Charge(ref, resource, amount);
  });
}

void Node::Charge(PoolRef ref, Resource resource, Amount amount) {
  if (const Account* account = FindResource(pool(ref), resource)) {
    accounts_[account - accounts_.data()].requested = SaturatingAdd(account->requested, amount);
  }
}

void Node::Release(const Demand& demand, const Placement& placement) {
  Release({}, kPods, 1);
  ForEachCharge(demand, placement, [this](PoolRef ref, Resource resource, Amount amount) {
    Release(ref, resource, amount);
  });
}

void Node::Release(PoolRef ref, Resource resource, Amount amount) {
  if (const Account* account = FindResource(pool(ref), resource)) {
    SetRequested(ref, resource, Excess(account->requested, amount));
  }
}

Amount Node::ChargeIn(const Demand& demand, const Placement& placement, PoolRef ref,
                      Resource resource) const {
  Amount sum = 0;
  ForEachCharge(demand, placement, [&](PoolRef where, Resource what, Amount amount) {
    if (where == ref && what == resource) sum = SaturatingAdd(sum, amount);
  });
  return sum;
}

}  // namespace berth
