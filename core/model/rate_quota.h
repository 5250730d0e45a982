// Makes `perSlot` charges count against ResourceQuotas. The API server counts only the bandwidth
// and IOPS that pods state. What a slot is charged by default depends on the disk, so it is known
// only when the pod is placed, and Berth has to count it.
#pragma once

#include "core/model/node.h"

namespace berth {

// The bandwidth and IOPS that some pods are charged.
struct RateCharges {
  Amounts stated;    // What they request.
  Amounts per_slot;  // What their slots are charged in place of a request.

  void Add(const Node& node, const Demand& demand, const Placement& placement);
  void Add(const RateCharges& other);
};

// Whether any quota could be exceeded by the pod. If not, it needs no allowance.
inline bool MayUseRateQuota(const Demand& demand) {
  return demand.HasDiskRate() || !demand.slots[Scope::kDisk].empty();
}

// Returns Demand::rate_allowance for a pod whose namespace has the quota `hard`, and whose bound
// pods are charged `bound`. For example, a quota of 100M with 60M stated and 30M for slots leaves
// 10M. Where no slot is involved, the API server has counted everything, and there is no bound.
Amounts RateAllowance(const Amounts& hard, const RateCharges& bound, const Demand& demand);

// Returns a resource of which the placement charges more than the pod's allowance, if there is one.
std::optional<Resource> ExceedsAllowance(const Node& node, const Demand& demand,
                                         const Placement& placement);

}  // namespace berth
