#include "core/model/pod_usage.h"

#include "core/model/shares.h"

namespace berth {

const Usage* FindUsage(const Usages& usages, Scope scope, std::string_view pool,
                       Resource resource) {
  for (const Usage& usage : usages) {
    if (usage.scope == scope && usage.pool == pool && usage.resource == resource) return &usage;
  }
  return nullptr;
}

Usage& UsageOf(Usages& usages, Scope scope, const std::string& pool, Resource resource) {
  const Usage* found = FindUsage(usages, scope, pool, resource);
  return found != nullptr ? usages[found - usages.data()]
                          : usages.emplace_back(Usage{scope, pool, resource});
}

Usages ReservationsOf(const Node& node, const Demand& demand, const Placement& placement) {
  const Resource memory = demand.NameOf(kMemory);
  const Amount cpu =
      demand.spare ? demand.requests[kSpareCpu] : WholeNodeCpu(node, demand, placement);
  Usages usages = {{.resource = demand.NameOf(kCpu), .reserved = cpu},
                   {.resource = memory, .reserved = demand.requests[memory]}};
  node.ForEachCharge(demand, placement, [&](PoolRef pool, Resource resource, Amount amount) {
    const bool measured = pool.scope == Scope::kDisk
                              ? resource.IsDiskRate() || resource == kDiskSpace
                              : pool.scope == Scope::kNuma && resource == memory;
    if (!measured) return;
    Usage& usage = UsageOf(usages, pool.scope, node.report().PoolId(pool), resource);
    usage.reserved = SaturatingAdd(usage.reserved, amount);
  });
  return usages;
}

const PodUsage* NodeUsage::Find(std::string_view uid) const {
  const auto found = std::ranges::find(pods, uid, &PodUsage::uid);
  return found == pods.end() ? nullptr : &*found;
}

}  // namespace berth
