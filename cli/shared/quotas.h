// Counts pods against ResourceQuotas, as the API server does when a pod is created, and as the
// extender does for the bandwidth and IOPS of disk slots.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/shared/snapshot.h"
#include "core/model/rate_quota.h"

namespace berth::cli {

// It starts with the pods that exist. Not thread-safe.
class QuotaLedger {
 public:
  explicit QuotaLedger(const ClusterSnapshot& cluster);

  // Counts a new pod, or says which quota refuses it and counts nothing. A pod that exists has been
  // counted, and is never refused.
  std::optional<std::string> Admit(const PodInfo& entry);
  // Says which quota needs a request or a limit that a new pod leaves out. The API server refuses
  // such a pod unless a LimitRange fills that in.
  std::optional<std::string> FindUnstated(const PodInfo& entry) const;

  // Returns the pod's Demand::rate_allowance.
  Amounts AllowanceOf(const kube::Pod& pod) const;
  void Charge(const kube::Pod& pod, const Node& node, const Placement& placement);
  void Release(const kube::Pod& pod, const Node& node, const Placement& placement);

 private:
  struct OfNamespace {
    std::vector<ResourceQuota> quotas;  // Each bound has its `used` filled in.
    Amounts tightest_rates;
    RateCharges charges;
  };
  std::map<std::string, OfNamespace> namespaces_;  // Only those that have a quota.
};

}  // namespace berth::cli
