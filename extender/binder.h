// The bind verb: check again and reserve under the lock, then post the Binding without it.
#pragma once

#include "extender/catch_up.h"
#include "extender/counters.h"
#include "extender/requests.h"
#include "kube/api/events.h"

namespace berth::extender {

struct BindTiming {
  // For catching up, and again for the Binding. The scheduler waits 5 s in all.
  std::chrono::milliseconds step_timeout = std::chrono::milliseconds(2300);
  std::chrono::milliseconds pause = std::chrono::seconds(5);  // See CatchUp.
  // When the watch should long have shown what became of a Binding.
  std::chrono::milliseconds overdue = std::chrono::seconds(5);
};

// Thread-safe.
class Binder {
 public:
  Binder(kube::Api& api, State& state, Watches& watches, kube::EventRecorder& events,
         const Counters& counters, const BindTiming& timing);

  // OK only if the pod is bound to that node, so repeating a bind is harmless. Where the outcome
  // is unknown the reservation stays.
  absl::Status Bind(const BindRequest& request);

  // Asks after the pods whose reservations are overdue, and releases those that are gone or were
  // never bound. Call it now and then, from one thread.
  void SettleOverdue();

 private:
  struct Facts;
  absl::StatusOr<Facts> Gather(const BindRequest& request);
  // None if the pod is there already. FailedPrecondition if it does not fit.
  absl::StatusOr<std::optional<Reservation>> Reserve(const BindRequest& request,
                                                     const Facts& facts);
  absl::Status Post(const Reservation& reservation);
  void Conclude(const std::string& uid, const absl::Status& outcome);
  // NotFound also if the name now belongs to another pod.
  absl::StatusOr<kube::Pod> Fetch(const std::string& ns, const std::string& name,
                                  const std::string& uid);

  kube::Api& api_;
  State& state_;
  Watches& watches_;
  kube::EventRecorder& events_;
  const Counters& counters_;
  const BindTiming timing_;
  CatchUp catch_up_;
  std::int64_t last_version_ = 0;  // Of the watch, when SettleOverdue() last found it behind.
};

}  // namespace berth::extender
