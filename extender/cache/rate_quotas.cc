#include "extender/cache/rate_quotas.h"

namespace berth::extender {

void RateQuotas::Put(const std::string& ns, const std::string& name, Amounts hard) {
  std::map<std::string, Amounts>& of_namespace = quotas_[ns];
  of_namespace.erase(name);
  if (!hard.empty()) of_namespace[name] = std::move(hard);
  if (of_namespace.empty()) quotas_.erase(ns);
}

RateCharges RateQuotas::ChargesOf(const std::string& ns) const {
  RateCharges charges;
  nodes_.ForEach([&](const CachedNode& node) { node.AddRateCharges(ns, charges); });
  unbound_.ForEachReservation([&](const PendingPod& pod, const Reservation& reservation) {
    if (pod.ns == ns)
      charges.Add(nodes_.Get(reservation.node).Ledger(), *pod.demand, reservation.placement);
  });
  return charges;
}

Amounts RateQuotas::AllowanceOf(const std::string& ns, const Demand& demand, Totals& totals) const {
  const auto found = quotas_.find(ns);
  if (found == quotas_.end() || !MayUseRateQuota(demand)) return {};
  Amounts tightest;
  for (const auto& [name, hard] : found->second) {
    for (const auto& [resource, limit] : hard)
      tightest.Set(resource, std::min(limit, tightest.Find(resource).value_or(kUnlimited)));
  }
  const auto [charges, is_new] = totals.try_emplace(ns);
  if (is_new) charges->second = ChargesOf(ns);
  return RateAllowance(tightest, charges->second, demand);
}

}  // namespace berth::extender
