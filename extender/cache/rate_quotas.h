// The ResourceQuotas that limit bandwidth or IOPS, and what they leave for a pod. See
// core/model/rate_quota.h.
#pragma once

#include <map>
#include <string>

#include "extender/cache/unbound_pods.h"

namespace berth::extender {

// Not thread-safe; the Cache owns it and guards it.
class RateQuotas {
 public:
  RateQuotas(const NodeTable& nodes, const UnboundPods& unbound)
      : nodes_(nodes), unbound_(unbound) {}

  // An empty `hard` removes the quota.
  void Put(const std::string& ns, const std::string& name, Amounts hard);
  bool empty() const { return quotas_.empty(); }

  // What the pods of each namespace are charged. It spares a run of calls from adding that up anew,
  // and is good for as long as the cache does not change.
  using Totals = std::map<std::string, RateCharges>;
  // Returns Demand::rate_allowance for an unbound pod in `ns`.
  Amounts AllowanceOf(const std::string& ns, const Demand& demand, Totals& totals) const;

 private:
  RateCharges ChargesOf(const std::string& ns) const;

  const NodeTable& nodes_;
  const UnboundPods& unbound_;
  std::map<std::string, std::map<std::string, Amounts>> quotas_;  // By namespace, then by name.
};

}  // namespace berth::extender
