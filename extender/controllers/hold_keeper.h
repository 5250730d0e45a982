// Saves each node's holds in its NodeBerth, where the next leader and `kubectl berth` find them. It
// also ends the hold for a successor as soon as the pod's controller wants none.
#pragma once

#include "extender/controllers/context.h"
#include "kube/api/list_watch.h"

namespace berth::extender {

// Thread-safe.
class HoldKeeper {
 public:
  // `reports` gives the API server's time, and must outlive this object. Each controller of a pod
  // that has ended is read once in `poll_interval`.
  HoldKeeper(const ControllerContext& context, const kube::ListWatch& reports, Backoff backoff,
             std::chrono::milliseconds poll_interval);

  void Scan();
  // Saves the node's holds before it returns.
  absl::Status Save(const std::string& node, const std::stop_token& stop);

 private:
  absl::Status CheckSuccessor(const WorkQueue::Item& item);

  const ControllerContext context_;
  const kube::ListWatch& reports_;
  WorkQueue saves_;       // Of node names.
  WorkQueue successors_;  // Of the UIDs of pods that have ended.
};

}  // namespace berth::extender
