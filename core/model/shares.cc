#include "core/model/shares.h"

namespace berth {
namespace {

template <typename Belongs>
Charges Divide(const Demand& demand, std::size_t count, Belongs belongs) {
  Charges charges;
  for (const Amounts::Entry& entry : demand.requests) {
    if (belongs(entry.resource)) {
      charges.push_back({entry.resource, Share(entry.amount, static_cast<Amount>(count))});
    }
  }
  return charges;
}

Amount CpuOfOneCore(const Node& node, int index) {
  return Amount{1000} * node.report().numa_nodes[index].threads_per_core;
}

}  // namespace

Charges PoolShare(const Node& node, const Demand& demand, Scope kind, std::size_t count) {
  return Divide(demand, count, [&](Resource resource) {
    if (resource.IsDiskRate() && demand.NamesVolumes()) return false;
    return !IsSlotResource(resource) && node.ScopeOf(resource) == kind;
  });
}

void RoundUpToCores(const Node& node, int index, Charges& share) {
  Amounts::Entry* cpu = FindResource(share, kCpu);
  if (cpu == nullptr) return;
  const Amount cores = Share(cpu->amount, CpuOfOneCore(node, index));
  const Supply* supply = FindResource(node.report().numa_nodes[index].resources, kCpu);
  const Factor overcommit = std::max(supply != nullptr ? supply->overcommit : Factor{}, Factor{});
  cpu->amount = overcommit.Times(SaturatingMultiply(cores, CpuOfOneCore(node, index)));
  share.push_back({kExclusiveCores, cores});
}

Charges NumaCharges(const Node& node, const Demand& demand, int index, std::size_t count,
                    Amount slots) {
  Charges charges = PoolShare(node, demand, Scope::kNuma, count);
  if (demand.exclusive) RoundUpToCores(node, index, charges);
  charges.push_back({kNuma, slots});
  return charges;
}

Amount WholeNodeCpu(const Node& node, const Demand& demand, const Placement& placement) {
  const Amount request = demand.requests[kCpu];
  if (!demand.exclusive) return request;
  const auto threads_on = [&](int id, Amount parts) -> Amount {
    const int index = node.report().NumaIndex(id);
    if (index < 0) return 0;
    const Amount core = CpuOfOneCore(node, index);
    return SaturatingMultiply(Share(Share(request, parts), core), core);
  };
  Amount cpu = 0;
  for (const int id : placement.numa_nodes)
    cpu = SaturatingAdd(cpu, threads_on(id, std::ssize(placement.numa_nodes)));
  for (const auto& [id, parts] : placement.possible)
    cpu = std::max(cpu, SaturatingMultiply(threads_on(id, parts), parts));
  return std::max(cpu, request);
}

Charges DefaultDiskShare(const Node& node, const Demand& demand, bool has_volume_disks) {
  const bool rates_elsewhere = has_volume_disks || demand.NamesVolumes();
  return Divide(demand, 1, [&](Resource resource) {
    if (resource.IsDiskRate()) return !rates_elsewhere;
    return !IsSlotResource(resource) && node.ScopeOf(resource) == Scope::kDisk;
  });
}

Charges VolumeShare(const Demand& demand, std::size_t count) {
  return Divide(demand, count, [](Resource resource) { return resource.IsDiskRate(); });
}

void AddSlots(const Node& node, PoolRef pool, Amount slots, Charges& charges) {
  if (pool.scope == Scope::kDisk && node.disk(pool.index).charges_slots) {
    for (const Supply& supply : node.report().SuppliesOf(pool)) {
      if (supply.per_slot > 0 && FindResource(charges, supply.resource) == nullptr) {
        charges.push_back({supply.resource, SaturatingMultiply(supply.per_slot, slots)});
      }
    }
  }
  charges.push_back({SlotResource(pool.scope), slots});
}

}  // namespace berth
