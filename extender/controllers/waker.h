// Makes the scheduler try a waiting pod again as soon as the pod fits, and not otherwise.
//
// The scheduler does not watch Berth's reports, and would leave a refused pod waiting for up to
// five minutes. It does try such pods again when an annotation of a Node changes, so this
// controller changes the annotation berth.dev/wake.
#pragma once

#include "extender/controllers/context.h"

namespace berth::extender {

// Writes the member `annotations` of a patch that gives the annotation a new value.
void WriteWakeAnnotation(JsonWriter& json);
// Changes the annotation on one Node.
absl::Status WakeScheduler(const ControllerContext& context, const std::string& node,
                           const std::stop_token& stop);

// The controller patches the Node that the pod fits. If that fails, it patches another Node
// instead, and keeps trying both until the scheduler has filtered the pod again. Thread-safe.
class Waker {
 public:
  Waker(const ControllerContext& context, Backoff backoff);

  // Queues a wake-up for each node that some waiting pod has come to fit since the last scan.
  void Scan();

 private:
  absl::Status WakeFor(const WorkQueue::Item& node);

  const ControllerContext context_;
  WorkQueue queue_;  // Of node names.
};

}  // namespace berth::extender
