// Keeps a crowd of refused pods from delaying the pods that fit.
//
// The scheduler cannot tell what a pod that an extender has refused is waiting for, so it queues
// all such pods again at any change of any pod or Node. A pod that is still in its back-off is then
// tried only when the scheduler has nothing else to do, and its back-off doubles. A pod whose
// back-off has run out goes before every pod that comes later.
//
// In a busy cluster, the back-offs never run out. In a quiet one they do, and the first change puts
// thousands of hopeless pods at the head of the queue. So before that can happen, this controller
// has the idle scheduler try them all, by changing an annotation of a Node.
#pragma once

#include "extender/controllers/context.h"

namespace berth::extender {

// Only one thread may call Scan().
class BackoffRenewer {
 public:
  // Fewer refused pods than this cannot delay another pod by much.
  static constexpr int kCrowd = 100;

  // `backoff` is the scheduler's.
  BackoffRenewer(const ControllerContext& context, Backoff backoff);

  void Scan();

 private:
  const ControllerContext context_;
  const Backoff backoff_;
  Clock::time_point renewed_at_;
  WorkQueue queue_;  // It has one key.
};

}  // namespace berth::extender
