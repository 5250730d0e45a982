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

}  // namespace

Charges PoolShare(const Node& node, const Demand& demand, Scope kind, std::size_t count) {
  return Divide(demand, count, [&](Resource resource) {
    if (resource.IsDiskRate() && demand.NamesVolumes()) return false;
    return !IsSlotResource(resource) && node.ScopeOf(resource) == kind;
  });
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
