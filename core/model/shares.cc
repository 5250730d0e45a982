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

Charges NumaShare(const Node& node, const Demand& demand, std::size_t count) {
  return Divide(demand, count, [&](Resource resource) {
    return resource != kNuma && node.ScopeOf(resource) == Scope::kNuma;
  });
}

Charges DiskShare(const Node& node, const Demand& demand, std::size_t count) {
  return Divide(demand, count, [&](Resource resource) {
    if (resource.IsDiskRate()) return demand.claims.empty();
    return resource != kDisk && node.ScopeOf(resource) == Scope::kDisk;
  });
}

Charges VolumeShare(const Demand& demand, std::size_t count) {
  return Divide(demand, count, [](Resource resource) { return resource.IsDiskRate(); });
}

void AddDiskSlots(const Node& node, int disk, Amount slots, Charges& charges) {
  if (node.disk(disk).charges_slots) {
    for (const Supply& supply : node.report().disks[disk].resources) {
      if (supply.per_slot > 0 && FindResource(charges, supply.resource) == nullptr) {
        charges.push_back({supply.resource, SaturatingMultiply(supply.per_slot, slots)});
      }
    }
  }
  charges.push_back({kDisk, slots});
}

}  // namespace berth
