// Evicts the pods that a node's report lists: those that use too much scratch space or too many
// inodes, and the spare pods that have to yield.
//
// The plugin has no right to evict, so that one broken or hostile node cannot evict pods elsewhere.
// This controller acts on a report only for a pod that is bound to the report's own node, and that
// has a scratch folder or is a spare pod, as the case may be.
#pragma once

#include "extender/controllers/context.h"
#include "kube/api/events.h"

namespace berth::extender {

// Thread-safe.
class Evictor {
 public:
  // A pod that the report still lists after its eviction is left alone for `backoff.first`.
  Evictor(const ControllerContext& context, Backoff backoff);

  // Queues each pod that a fresh report wants evicted.
  void Scan();

 private:
  absl::Status Evict(const WorkQueue::Item& item);

  const ControllerContext context_;
  kube::EventRecorder events_;
  // Of "NODE/UID". The second has the spare pods whose memory is needed.
  WorkQueue queue_;
  WorkQueue urgent_queue_;
};

}  // namespace berth::extender
