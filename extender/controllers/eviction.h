// Evicts pods through the Eviction API. That respects PodDisruptionBudgets and grace periods, and
// gives each pod the condition DisruptionTarget.
#pragma once

#include "extender/controllers/context.h"

namespace berth::extender {

struct EvictionOptions {
  bool dry_run = false;
  // In place of the pod's own grace period. It also shortens that of a pod that is terminating.
  std::optional<std::chrono::seconds> grace;
};

// The pod's UID is a precondition, so a later pod of the same name is never hit.
absl::Status EvictPod(kube::Api& api, const kube::Pod& pod, const std::stop_token& stop,
                      const EvictionOptions& options);

// Evicts pods that are of use only together. It first asks the API server whether it would evict
// each, and evicts none if it refuses one; that pod is then no victim for a while. `find_order` is
// called again just before the evictions, since its answer may have changed. `evicted` is called
// for each pod that was evicted.
absl::Status EvictTogether(const ControllerContext& context,
                           absl::FunctionRef<std::optional<EvictionOrder>()> find_order,
                           absl::FunctionRef<void(const kube::Pod&)> evicted,
                           const std::stop_token& stop);

}  // namespace berth::extender
