// Restores broken reservations on nodes with `outsideLoad: evict`, by evicting the pods of lowest
// priority from the NUMA node or disk that has less than its pods reserved.
#pragma once

#include "extender/controllers/context.h"
#include "kube/api/events.h"

namespace berth::extender {

// Thread-safe.
class Restorer {
 public:
  // Within this time, pods are evicted at most once on each node, which lets its report settle, and
  // on at most kMostNodes nodes, in case the same load hits the whole cluster.
  static constexpr std::chrono::minutes kWindow{1};
  static constexpr std::size_t kMostNodes = 10;

  Restorer(const ControllerContext& context, Backoff backoff);

  // Queues each node whose report asks for evictions.
  void Scan();

 private:
  absl::Status Restore(const WorkQueue::Item& node);
  // Returns false if the limits above allow no eviction on the node at the moment.
  bool TakeTurn(const std::string& node);
  void ReturnTurn(const std::string& node);

  const ControllerContext context_;
  kube::EventRecorder events_;
  std::mutex mutex_;
  std::map<std::string, Clock::time_point> turns_;  // By node. Guarded by mutex_.
  WorkQueue queue_;                                 // Of node names.
};

}  // namespace berth::extender
