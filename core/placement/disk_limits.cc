#include "core/placement/disk_limits.h"

#include "core/units/floors.h"

namespace berth {

std::vector<DiskLimit> DiskLimits(const Node& node, const Demand& demand,
                                  const Placement& placement) {
  std::map<int, Amounts> charged;
  node.ForEachCharge(demand, placement, [&](PoolRef ref, Resource resource, Amount amount) {
    if (ref.scope == Scope::kDisk && resource.IsDiskRate())
      charged[ref.index].Add(resource, amount);
  });
  std::vector<DiskLimit> limits;
  for (const auto& [index, rates] : charged) {
    const Disk& disk = node.report().disks[index];
    DiskLimit& limit = limits.emplace_back(DiskLimit{.disk = disk.id});
    for (const Amounts::Entry& rate : rates) {
      const Supply* supply = FindResource(disk.resources, rate.resource);
      (rate.resource == kDiskBandwidth ? limit.bytes_per_second : limit.iops) =
          std::max(supply != nullptr ? supply->burst.Times(rate.amount) : rate.amount,
                   FloorOf(rate.resource));
    }
  }
  return limits;
}

}  // namespace berth
