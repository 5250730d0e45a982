// Makes the scheduler try a waiting pod on the node that the cache has chosen for it, and withdraws
// nominations that serve no purpose. See room/steering.h and room/eligibility.h.
#pragma once

#include "extender/controllers/context.h"

namespace berth::extender {

// Thread-safe.
class Steerer {
 public:
  Steerer(const ControllerContext& context, Backoff backoff);

  // Has the cache look for nodes, if the controller is enabled, and queues the trials that are due.
  void Scan();

 private:
  absl::Status HoldTrial(const WorkQueue::Item& item);

  const ControllerContext context_;
  WorkQueue trials_;  // Of the UIDs of waiting pods.
};

}  // namespace berth::extender
