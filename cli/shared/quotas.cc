#include "cli/shared/quotas.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/units/quantity.h"

namespace berth::cli {
namespace {

Amount UseOf(const PodInfo& entry, const ResourceQuota::Bound& bound) {
  if (bound.resource == kPods) return 1;
  return (bound.of_limits ? entry.quota_use.limits : entry.pod.demand.requests)[bound.resource];
}

// For a quota that has no status, adds up what the pods that exist use.
void FillInUse(ResourceQuota& quota, const std::vector<PodInfo>& pods) {
  for (ResourceQuota::Bound& bound : quota.bounds) {
    if (bound.used) continue;
    Amount used = 0;
    for (const PodInfo& entry : pods) {
      const bool exists = !entry.Spec().is_new || !entry.pod.node.empty();
      // Only an object count includes the pods that have ended.
      const bool counts = entry.pod.phase != kube::Pod::Phase::kEnded || bound.key == "count/pods";
      if (exists && counts && entry.pod.ns == quota.ns && quota.Covers(entry.quota_use))
        used = SaturatingAdd(used, UseOf(entry, bound));
    }
    bound.used = used;
  }
}

void Subtract(const Amounts& part, Amounts& whole) {
  for (const auto& [resource, amount] : part) whole.Set(resource, Excess(whole[resource], amount));
}

}  // namespace

QuotaLedger::QuotaLedger(const ClusterSnapshot& cluster) {
  for (const auto& [key, quota] : cluster.quotas) {
    OfNamespace& ns = namespaces_[quota.ns];
    FillInUse(ns.quotas.emplace_back(quota), cluster.pods);
    for (const auto& [resource, limit] : quota.rates) {
      ns.tightest_rates.Set(resource,
                            std::min(limit, ns.tightest_rates.Find(resource).value_or(kUnlimited)));
    }
  }
  for (const NodeInfo& info : cluster.nodes) {
    for (const std::size_t at : info.pods)
      Charge(cluster.pods[at].pod, info.node, cluster.placements[at]);
  }
}

std::optional<std::string> QuotaLedger::Admit(const PodInfo& entry) {
  const auto ns = namespaces_.find(entry.pod.ns);
  if (!entry.is_new || ns == namespaces_.end()) return std::nullopt;
  std::vector<ResourceQuota::Bound*> bounds;
  for (ResourceQuota& quota : ns->second.quotas) {
    if (!quota.Covers(entry.quota_use)) continue;
    for (ResourceQuota::Bound& bound : quota.bounds) {
      bounds.push_back(&bound);
      const Amount wanted = UseOf(entry, bound);
      const Amount used = bound.used.value_or(0);
      if (wanted <= Excess(bound.hard, used)) continue;
      const auto text = [&](Amount amount) { return FormatQuantity(amount, bound.resource); };
      return fmt::format(
          "ResourceQuota {} allows {}: {}, of which {} is used, and the pod needs {}", quota.name,
          bound.key, text(bound.hard), text(used), text(wanted));
    }
  }
  for (ResourceQuota::Bound* bound : bounds)
    bound->used = SaturatingAdd(bound->used.value_or(0), UseOf(entry, *bound));
  return std::nullopt;
}

std::optional<std::string> QuotaLedger::FindUnstated(const PodInfo& entry) const {
  const auto ns = namespaces_.find(entry.pod.ns);
  if (!entry.is_new || ns == namespaces_.end()) return std::nullopt;
  for (const ResourceQuota& quota : ns->second.quotas) {
    if (!quota.Covers(entry.quota_use)) continue;
    for (const ResourceQuota::Bound& bound : quota.bounds) {
      const std::string key =
          fmt::format("{}.{}", bound.of_limits ? "limits" : "requests", bound.resource.name());
      if (std::ranges::count(entry.quota_use.unstated, key) == 0) continue;
      return fmt::format(
          "ResourceQuota {} refuses a pod with a container that does not state {}, unless a "
          "LimitRange supplies it",
          quota.name, key);
    }
  }
  return std::nullopt;
}

Amounts QuotaLedger::AllowanceOf(const kube::Pod& pod) const {
  const auto ns = namespaces_.find(pod.ns);
  if (ns == namespaces_.end() || !MayUseRateQuota(pod.demand)) return {};
  return RateAllowance(ns->second.tightest_rates, ns->second.charges, pod.demand);
}

void QuotaLedger::Charge(const kube::Pod& pod, const Node& node, const Placement& placement) {
  if (const auto ns = namespaces_.find(pod.ns); ns != namespaces_.end())
    ns->second.charges.Add(node, pod.demand, placement);
}

void QuotaLedger::Release(const kube::Pod& pod, const Node& node, const Placement& placement) {
  const auto ns = namespaces_.find(pod.ns);
  if (ns == namespaces_.end()) return;
  RateCharges own;
  own.Add(node, pod.demand, placement);
  Subtract(own.stated, ns->second.charges.stated);
  Subtract(own.per_slot, ns->second.charges.per_slot);
}

}  // namespace berth::cli
