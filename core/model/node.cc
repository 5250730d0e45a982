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
  // Space that others have filled is not load that a pod could ride out, and what others use is
  // not spare.
  Supply idle = supply;
  if (supply.resource != kDiskSpace && !supply.resource.IsSpare())
    idle.external = idle.unreserved = 0;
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
      load_refuses_(!report().load_only_scores && !observing_),
      kubelet_aligns_(report().single_numa_node && !observing_ && !report().numa_nodes.empty()) {
  for (const Scope kind : kPoolKinds) {
    pool_counts_[kind] = report().pool_count(kind);
    for (int index = 0; index < pool_count(kind); ++index) {
      Open(report().SuppliesOf({kind, index}), kind, policy);
      if (kind == Scope::kNuma) OpenKubeletAccounts(report().numa_nodes[index].kubelet);
    }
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

// These are not in `listed_`, since a pinned pod's devices need not be on its NUMA nodes.
void Node::OpenKubeletAccounts(const std::vector<KubeletSupply>& supplies) {
  for (const KubeletSupply& supply : supplies) {
    has_kubelet_supplies_ = true;
    Account* account = FindResource(std::span(accounts_).subspan(starts_.back()), supply.resource);
    if (account == nullptr) account = &accounts_.emplace_back(Account{.resource = supply.resource});
    // The kubelet knows neither load nor overcommit.
    account->capacities.fill(supply.total);
  }
}

bool Node::KubeletPins(const Demand& demand) const {
  // It may give a pod one thread of a core, so its CPUs do not count as exclusive cores.
  return kubelet_aligns_ && demand.static_needs.whole_cpus && !demand.exclusive &&
         demand.slots[Scope::kNuma].size() == 1 &&
         FindResource(report().numa_nodes.front().kubelet, kCpu) != nullptr;
}

const Report& Node::report() const {
  static const Report none;
  return report_ ? *report_ : none;
}

Scope Node::ScopeOf(Resource resource) const {
  if (resource == kNuma || resource.IsNative() || resource.IsSpare()) return Scope::kNuma;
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
  const bool awaits_devices = demand.FollowsDevices() && can_pin_;
  const auto exists = [this](PossibleNumaNode numa) { return report().NumaIndex(numa.id) >= 0; };
  if (placement.possible.empty() == awaits_devices ||
      !std::ranges::all_of(placement.possible, exists) ||
      (awaits_devices && !placement.numa_nodes.empty())) {
    return false;
  }
  const bool may_be_unpinned = demand.numa_preferred || !can_pin_ || awaits_devices;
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
  for (const auto& [resource, amount] : demand.requests)
    visit({}, resource, resource == kCpu ? WholeNodeCpu(*this, demand, placement) : amount);
  const auto charge_numa = [&](int id, std::size_t count, std::size_t at) {
    const int index = report().NumaIndex(id);
    if (index < 0) return;
    charge({Scope::kNuma, index},
           NumaCharges(*this, demand, index, count, SlotsAt(demand.slots[Scope::kNuma], at)));
  };
  for (std::size_t at = 0; at < placement.numa_nodes.size(); ++at)
    charge_numa(placement.numa_nodes[at], placement.numa_nodes.size(), at);
  for (const auto& [id, parts] : placement.possible) charge_numa(id, parts, 0);
  if (has_kubelet_supplies_) ForEachKubeletCharge(demand, placement, visit);
  for (std::size_t at = 0; at < placement.disks.size(); ++at) {
    const std::optional<PoolRef> pool = report().PoolAt(placement, Scope::kDisk, at);
    if (!pool) continue;
    Charges charges = PoolShare(*this, demand, Scope::kDisk, placement.disks.size());
    AddSlots(*this, *pool, SlotsAt(demand.slots[Scope::kDisk], at), charges);
    charge(*pool, charges);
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

// Where the kubelet aligns pods, it chooses the NUMA node, so a pod with no grants yet is charged
// on all of them. The next pod is then safe in whatever order the two are admitted. The grants also
// lack what a plain init container holds beyond the other containers.
void Node::ForEachKubeletCharge(const Demand& demand, const Placement& placement,
                                ChargeVisitor visit) const {
  Amounts granted;
  for (const Grant& grant : placement.grants) {
    granted.Add(grant.resource, grant.amount);
    if (const int index = report().NumaIndex(grant.numa_node); index >= 0)
      visit({Scope::kNuma, index}, grant.resource, grant.amount);
  }
  for (int index = 0; kubelet_aligns_ && index < pool_count(Scope::kNuma); ++index) {
    const NumaNode& numa = report().numa_nodes[index];
    if (!granted.empty() && std::ranges::count(placement.grants, numa.id, &Grant::numa_node) == 0)
      continue;
    for (const KubeletSupply& supply : numa.kubelet) {
      const Resource resource = supply.resource;
      if (const Amount rest = Excess(KubeletNeed(demand, resource), granted[resource]))
        visit({Scope::kNuma, index}, resource, rest);
    }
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
