// Keeps the cache in step with the API server, by listing and watching Nodes, NodeBerths, pods,
// PersistentVolumes and PersistentVolumeClaims. It also watches PodDisruptionBudgets if Berth may
// choose victims, Services if Berth chooses each pod's node itself, and ResourceQuotas if a profile
// has a `perSlot` amount.
#pragma once

#include "extender/cache/cache.h"
#include "kube/api/list_watch.h"

namespace berth::extender {

// Thread-safe. Each of the watches has its own thread, which starts in the constructor and
// decodes objects outside the cache's lock. An object that cannot be decoded is logged, and affects
// only the node that it describes.
class Watches {
 public:
  // `api` and `cache` must outlive this object. `base` gives the timing of every watch.
  Watches(kube::Api& api, Cache& cache, const kube::WatchOptions& base, const Config& config);

  // Returns OK once the five kinds that are always watched have been listed, and from then on.
  absl::Status Listed() const;
  // Returns OK while the watches of Nodes, NodeBerths and pods are all connected.
  absl::Status InSync() const;

  kube::ListWatch& pods() { return pods_; }
  const kube::ListWatch& reports() const { return reports_; }

 private:
  kube::WatchHandlers NodeHandlers();
  kube::WatchHandlers ReportHandlers();
  kube::WatchHandlers PodHandlers();
  kube::WatchHandlers VolumeHandlers();
  kube::WatchHandlers ClaimHandlers();
  kube::WatchHandlers BudgetHandlers();
  kube::WatchHandlers ServiceHandlers();
  kube::WatchHandlers QuotaHandlers();

  Cache& cache_;
  const std::set<std::string> local_classes_;
  kube::ListWatch nodes_;
  kube::ListWatch reports_;
  kube::ListWatch pods_;
  kube::ListWatch volumes_;
  kube::ListWatch claims_;
  std::unique_ptr<kube::ListWatch> budgets_;
  std::unique_ptr<kube::ListWatch> services_;
  std::unique_ptr<kube::ListWatch> quotas_;
};

// Lists the unbound pods, and makes the unschedulable ones wait in the cache. A replica that has
// just become the leader needs that, since another replica refused them. Destroy the result once it
// has listed().
std::unique_ptr<kube::ListWatch> AdoptWaitingPods(kube::Api& api, Cache& cache,
                                                  kube::WatchOptions options);

}  // namespace berth::extender
