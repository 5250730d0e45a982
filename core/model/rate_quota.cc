#include "core/model/rate_quota.h"

namespace berth {

void RateCharges::Add(const Node& node, const Demand& demand, const Placement& placement) {
  if (!MayUseRateQuota(demand)) return;
  node.ForEachCharge(demand, placement, [&](PoolRef pool, Resource resource, Amount amount) {
    if (!resource.IsDiskRate()) return;
    if (pool.scope == Scope::kNode) {
      stated.Add(resource, amount);
    } else if (demand.requests[resource] == 0) {
      per_slot.Add(resource, amount);
    }
  });
}

void RateCharges::Add(const RateCharges& other) {
  stated.Add(other.stated);
  per_slot.Add(other.per_slot);
}

Amounts RateAllowance(const Amounts& hard, const RateCharges& bound, const Demand& demand) {
  Amounts allowance;
  for (const auto& [resource, limit] : hard) {
    const bool involves_slots = demand.requests[resource] > 0 ? bound.per_slot[resource] > 0
                                                              : !demand.slots[Scope::kDisk].empty();
    if (resource.IsDiskRate() && involves_slots) {
      allowance.Set(resource,
                    Excess(Excess(limit, bound.stated[resource]), bound.per_slot[resource]));
    }
  }
  return allowance;
}

std::optional<Resource> ExceedsAllowance(const Node& node, const Demand& demand,
                                         const Placement& placement) {
  if (demand.rate_allowance.empty()) return std::nullopt;
  RateCharges own;
  own.Add(node, demand, placement);
  for (const auto& [resource, allowance] : demand.rate_allowance) {
    if (std::max(own.stated[resource], own.per_slot[resource]) > allowance) return resource;
  }
  return std::nullopt;
}

}  // namespace berth
