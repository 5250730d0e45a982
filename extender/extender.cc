#include "extender/extender.h"

#include <fmt/core.h>

#include "support/periodic.h"

namespace berth::extender {

Extender::Extender(kube::Api& api, const Config& config, const ExtenderTiming& timing,
                   const std::optional<LeaseOptions>& lease, const SchedulerSettings& scheduler)
    : timing_(timing),
      cache_(config, timing.now, scheduler.tries_all_nodes),
      election_(lease ? std::make_unique<LeaderElection>(api, *lease, timing.now) : nullptr),
      counters_(metrics_, cache_, [this] { return Leads(); }),
      watches_(api, cache_, timing.watch, config),
      election_thread_([this, &api, lease](const std::stop_token& stop) {
        if (lease) RunElection(api, lease->duration, stop);
      }),
      verbs_(api, cache_, watches_, counters_, timing.bind,
             [this] {
               if (election_ != nullptr) election_->NoteSchedulerCall();
             }),
      reservation_checker_({api, cache_, counters_, [] { return true; }}, watches_.pods(),
                           timing.bind, timing.backoff),
      waker_({api, cache_, counters_, [this] { return Leads(); }}, timing.backoff),
      steerer_(WhileInSync(api), timing.backoff),
      backoff_renewer_(scheduler.backoff ? std::make_optional<BackoffRenewer>(WhileInSync(api),
                                                                              *scheduler.backoff)
                                         : std::nullopt),
      taint_remover_(WhileInSync(api), timing.backoff),
      evictor_(WhileInSync(api), timing.eviction_backoff),
      hold_keeper_(WhileInSync(api), watches_.reports(), timing.backoff, timing.scan_interval),
      preemptor_(WhileInSync(api), hold_keeper_, timing.backoff),
      restorer_(WhileInSync(api), timing.eviction_backoff),
      last_tick_(timing.now()),
      tick_thread_(Periodically(timing.wake_interval, [this] { Tick(); })),
      steering_thread_(Periodically(timing.steer_interval, [this] { steerer_.Scan(); })) {}

ControllerContext Extender::WhileInSync(kube::Api& api) {
  return {api, cache_, counters_, [this] { return Leads() && watches_.InSync().ok(); }};
}

void Extender::RunElection(kube::Api& api, Clock::duration lease_duration,
                           const std::stop_token& stop) {
  std::optional<Clock::time_point> last_in_sync;
  std::unique_ptr<kube::ListWatch> adoption;
  bool led = false;
  while (SleepFor(timing_.wake_interval, stop)) {
    // A replica whose cache is incomplete, or has long been cut off, could do nothing as leader.
    if (Ready().ok() && watches_.InSync().ok()) last_in_sync = timing_.now();
    if (last_in_sync && timing_.now() - *last_in_sync < lease_duration) {
      election_->Step(stop);
    } else {
      election_->Release();
    }
    const bool leads = Leads();
    if (leads && !led) adoption = AdoptWaitingPods(api, cache_, timing_.watch);
    if (adoption && (!leads || adoption->listed())) adoption.reset();
    led = leads;
  }
  election_->Release();
}

void Extender::Tick() {
  cache_.Expire();
  last_tick_ = timing_.now();
  if (!Ready().ok()) return;
  // While this replica does not lead, the cache keeps the names of the nodes that have changed. So
  // the first scan as leader catches up on them. The other scans look at the whole cache anyway.
  const bool leads = Leads();
  preemptor_.Scan();
  if (leads) {
    hold_keeper_.Scan();
    waker_.Scan();
    if (backoff_renewer_) backoff_renewer_->Scan();
  }
  const bool scan_due = Clock::now() >= next_scan_;
  // Memory that has been lent cannot wait for the next scan.
  if (leads && (scan_due || cache_.Lends())) evictor_.Scan();
  if (!scan_due) return;
  next_scan_ = Clock::now() + timing_.scan_interval;
  reservation_checker_.Scan();
  if (!leads) return;
  taint_remover_.Scan();
  restorer_.Scan();
}

absl::Status Extender::Alive() const {
  const Clock::duration stalled = timing_.now() - last_tick_.load();
  if (stalled <= timing_.max_stall) return absl::OkStatus();
  return absl::UnavailableError(
      fmt::format("the loop that maintains the cache has not come round for {} s",
                  stalled / std::chrono::seconds(1)));
}

Probes Extender::probes() const {
  return {.ready = [this] { return Ready(); }, .alive = [this] { return Alive(); }};
}

HttpReply Extender::Handle(const HttpRequest& request) {
  if (std::optional<HttpReply> reply = verbs_.Answer(request)) return *std::move(reply);
  return AnswerProbe(request, probes())
      .value_or(HttpReply{.code = 404, .body = "try /filter, /prioritize, /bind or /preempt\n"});
}

}  // namespace berth::extender
