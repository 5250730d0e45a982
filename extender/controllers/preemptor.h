// Carries out what the cache has planned for waiting pods: it evicts their victims, and
// writes the Events and metrics about them.
#pragma once

#include "extender/controllers/hold_keeper.h"
#include "kube/api/events.h"

namespace berth::extender {

// Thread-safe.
class Preemptor {
 public:
  // `keeper` must outlive this object.
  Preemptor(const ControllerContext& context, HoldKeeper& keeper, Backoff backoff);

  // Has the cache plan, if the controller is enabled, and acts on the cache's notices.
  void Scan();

 private:
  absl::Status Evict(const WorkQueue::Item& item);

  const ControllerContext context_;
  HoldKeeper& keeper_;
  kube::EventRecorder events_;
  // Any number of pods can be told that nothing was done, and must not crowd out the other Events.
  kube::EventRecorder refusal_events_;
  WorkQueue evictions_;  // Of the UIDs of waiting pods.
  WorkQueue retries_;    // Of node names.
};

}  // namespace berth::extender
