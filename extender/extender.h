// Puts the extender together: the cache, the watches that fill it, the verbs that answer the
// scheduler from it, and the controllers that act on it. Only the sockets are left to main().
#pragma once

#include <atomic>
#include <thread>

#include "extender/controllers/backoff_renewer.h"
#include "extender/controllers/evictor.h"
#include "extender/controllers/leader_election.h"
#include "extender/controllers/preemptor.h"
#include "extender/controllers/reservation_checker.h"
#include "extender/controllers/restorer.h"
#include "extender/controllers/startup_taint.h"
#include "extender/controllers/steerer.h"
#include "extender/controllers/waker.h"
#include "extender/verbs/verbs.h"
#include "support/status_server.h"

namespace berth::extender {

// The program runs with these defaults. Tests shorten them.
struct ExtenderTiming {
  kube::WatchOptions watch = {.max_backoff = std::chrono::seconds(2)};
  BindTiming bind;
  // How often the cache is aged, and waiting pods are tried on the nodes that have changed.
  std::chrono::milliseconds wake_interval = std::chrono::milliseconds(250);
  // The pause between two spells of looking for nodes outside the scheduler's sample.
  std::chrono::milliseconds steer_interval = std::chrono::milliseconds(20);
  // How often the other controllers look through the cache for work.
  std::chrono::milliseconds scan_interval = std::chrono::seconds(1);
  Backoff backoff = {.first = std::chrono::milliseconds(250), .longest = std::chrono::seconds(10)};
  Backoff eviction_backoff = {.first = std::chrono::seconds(10),
                              .longest = std::chrono::seconds(30)};
  // /healthz fails if the loop that ages the cache has not come round for this long.
  std::chrono::milliseconds max_stall = std::chrono::minutes(1);
  // The clock of the cache, of leader election and of /healthz.
  TimeSource now = Clock::now;
};

// What the extender is told about the scheduler that calls it.
struct SchedulerSettings {
  // It never samples, so a node that it leaves out is one that it has ruled out.
  bool tries_all_nodes = false;
  // Its back-off for refused pods. See BackoffRenewer, which does nothing without it.
  std::optional<Backoff> backoff;
};

// Thread-safe. All threads start in the constructor, and end in the destructor.
class Extender {
 public:
  // `api` must outlive the extender. Without `lease`, this replica always leads.
  Extender(kube::Api& api, const Config& config, const ExtenderTiming& timing = {},
           const std::optional<LeaseOptions>& lease = std::nullopt,
           const SchedulerSettings& scheduler = {});

  // Answers the four verbs, /healthz and /readyz.
  HttpReply Handle(const HttpRequest& request);

  // Returns OK once the cache is complete. Until then, no verb approves anything.
  absl::Status Ready() const { return watches_.Listed(); }
  // Returns an error if the cache's lock or the controllers' loop is stuck. That loop does no I/O,
  // so an API server that is slow or down does not get the extender restarted.
  absl::Status Alive() const;
  Probes probes() const;
  Metrics& metrics() { return metrics_; }

 private:
  bool Leads() const { return election_ == nullptr || election_->leading(); }
  // For a controller that must not act on what a broken watch has left out of date.
  ControllerContext WhileInSync(kube::Api& api);
  void RunElection(kube::Api& api, Clock::duration lease_duration, const std::stop_token& stop);
  void Tick();

  const ExtenderTiming timing_;
  Cache cache_;
  const std::unique_ptr<LeaderElection> election_;
  Metrics metrics_;
  const Counters counters_;
  Watches watches_;
  // The members below are destroyed first, so the Lease is released after the controllers stop.
  std::jthread election_thread_;
  Verbs verbs_;
  ReservationChecker reservation_checker_;
  Waker waker_;
  Steerer steerer_;
  std::optional<BackoffRenewer> backoff_renewer_;
  StartupTaintRemover taint_remover_;
  Evictor evictor_;
  HoldKeeper hold_keeper_;
  Preemptor preemptor_;
  Restorer restorer_;
  std::atomic<Clock::time_point> last_tick_;
  Clock::time_point next_scan_;  // Only Tick() uses it.
  std::jthread tick_thread_;
  std::jthread steering_thread_;
};

}  // namespace berth::extender
