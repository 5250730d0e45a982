// Settles the reservations whose outcome the pod watch should have shown by now, by reading each
// such pod from the API server. Without it, a Binding that timed out and never took effect would
// keep its room reserved for ever.
#pragma once

#include <mutex>

#include "extender/controllers/context.h"
#include "extender/verbs/binder.h"

namespace berth::extender {

// This controller changes nothing in the cluster, and each replica runs it for its own
// reservations, whether it leads or not. Thread-safe.
class ReservationChecker {
 public:
  // `pods` is the pod watch, and must outlive this object. It is reconnected if it proves dead.
  ReservationChecker(const ControllerContext& context, kube::ListWatch& pods,
                     const BindTiming& timing, Backoff backoff);

  // Queues each reservation that is overdue.
  void Scan();

 private:
  absl::Status Check(const WorkQueue::Item& item);
  void ReconnectIfStalled();

  const ControllerContext context_;
  kube::ListWatch& pods_;
  const BindTiming timing_;
  std::mutex mutex_;
  // The watch's resourceVersion when it was found to lag, and since when it has stood there.
  std::int64_t stalled_version_ = 0;
  Clock::time_point stalled_since_;
  WorkQueue queue_;  // Of pod UIDs.
};

}  // namespace berth::extender
