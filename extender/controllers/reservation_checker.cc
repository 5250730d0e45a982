#include "extender/controllers/reservation_checker.h"

namespace berth::extender {

ReservationChecker::ReservationChecker(const ControllerContext& context, kube::ListWatch& pods,
                                       const BindTiming& timing, Backoff backoff)
    : context_(context),
      pods_(pods),
      timing_(timing),
      queue_(context.QueueOptions("reservation", "learn the outcome of binding the pod", backoff),
             [this](const WorkQueue::Item& item) { return Check(item); }) {}

void ReservationChecker::Scan() {
  for (const std::string& uid : context_.cache.OverdueReservations(timing_.overdue)) {
    queue_.Add(uid);
  }
}

absl::Status ReservationChecker::Check(const WorkQueue::Item& item) {
  const std::optional<ReservedPod> asked =
      context_.cache.FindOverdueReservation(item.key, timing_.overdue);
  if (!asked) return absl::OkStatus();
  const absl::StatusOr<kube::Pod> pod = GetPod(context_.api, asked->pod.ns, asked->pod.name,
                                               item.key, timing_.step_timeout, item.stop);
  if (!pod.ok() && !absl::IsNotFound(pod.status())) return pod.status();
  const bool live = pod.ok() && pod->phase != kube::Pod::Phase::kEnded;
  context_.cache.Recheck(*asked, live ? std::optional(pod->node) : std::nullopt);
  if (live && pod->node == asked->reservation.node) ReconnectIfStalled();
  return absl::OkStatus();
}

// A watch that lags but moves is only slow. One that stands still while an event is overdue is
// dead.
void ReservationChecker::ReconnectIfStalled() {
  const std::int64_t version = pods_.version();
  const Clock::time_point now = Clock::now();
  {
    const std::lock_guard lock(mutex_);
    const bool moved = std::exchange(stalled_version_, version) != version;
    if (!moved && now - stalled_since_ < timing_.overdue) return;
    stalled_since_ = now;
    if (moved) return;
  }
  pods_.Reconnect();
}

}  // namespace berth::extender
