// The bind verb. It checks the pod against the node once more and reserves its room in the cache,
// then posts the Binding to the API server, with the proposed placement as an annotation.
#pragma once

#include "extender/counters.h"
#include "extender/verbs/catch_up.h"
#include "extender/verbs/requests.h"
#include "kube/api/events.h"

namespace berth::extender {

struct BindTiming {
  // The limit for catching up, and again for the Binding. By default the scheduler waits 5 s for
  // both together. A Binding is never sent later than this after its check. A stopping plugin
  // relies on that: it waits 2.5 s for the binds that were checked before its last report.
  std::chrono::milliseconds step_timeout = std::chrono::milliseconds(2300);
  std::chrono::milliseconds pause = std::chrono::seconds(5);  // See CatchUp.
  // After this long, the watch should have shown what became of a Binding.
  std::chrono::milliseconds overdue = std::chrono::seconds(5);
};

// Reads a pod from the API server. The result is also NotFound if another pod has taken its name.
absl::StatusOr<kube::Pod> GetPod(kube::Api& api, const std::string& ns, const std::string& name,
                                 const std::string& uid, std::chrono::milliseconds timeout,
                                 const std::stop_token& stop = {});

// Thread-safe. Everything that the constructor takes by reference, but `timing`, must outlive it.
class Binder {
 public:
  Binder(kube::Api& api, Cache& cache, Watches& watches, kube::EventRecorder& events,
         const Counters& counters, const BindTiming& timing);

  // Returns OK only if the pod is bound to that node, so repeating a bind is harmless. If the
  // outcome is not known, as after a timeout, the room stays reserved.
  absl::Status Bind(const BindRequest& request);

 private:
  struct Facts;
  absl::StatusOr<Facts> Gather(const BindRequest& request);
  absl::Status ReserveAndPost(const BindRequest& request);
  absl::Status Post(const PendingPod& pod, const Reservation& reservation,
                    Clock::time_point send_by);

  kube::Api& api_;
  Cache& cache_;
  kube::EventRecorder& events_;
  const Counters& counters_;
  const BindTiming timing_;
  CatchUp catch_up_;
};

}  // namespace berth::extender
