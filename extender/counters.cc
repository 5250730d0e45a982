#include "extender/counters.h"

namespace berth::extender {
namespace {

MetricLabel Reasons() {
  MetricLabel label{"reason"};
  for (int code = 0; code < kRefusalCodeCount; ++code) {
    label.values.emplace_back(CodeName(static_cast<Refusal::Code>(code)));
  }
  return label;
}

std::vector<Gauge> Gauges(const Cache& cache, bool leading) {
  Gauge ages{"berth_report_age_seconds", "Time since the node last wrote its report."};
  Gauge waiting{"berth_waiting_pods", "Pods that no node had room for when they were last tried."};
  Gauge leader{"berth_leader", "1 if this replica evicts, wakes the scheduler and removes taints."};
  const Clock::time_point now = Clock::now();
  cache.VisitNodes([&](const CachedNode& node) {
    if (node.report() == nullptr) return;
    const std::chrono::duration<double> age = now - node.reported_at();
    ages.samples.push_back({{{"node", node.name()}}, age.count()});
  });
  waiting.samples.push_back({{}, static_cast<double>(cache.CountWaitingPods())});
  leader.samples.push_back({{}, leading ? 1.0 : 0.0});
  Gauge holds{"berth_holds", "Pods for which room is held on some node."};
  for (const Hold::Reason reason : Hold::kReasons) {
    holds.samples.push_back({{{"reason", std::string(ReasonName(reason))}}});
  }
  cache.VisitHolds([&](const Hold& hold) { ++holds.samples[static_cast<int>(hold.reason)].value; });
  std::vector<Gauge> gauges;
  gauges.push_back(std::move(holds));
  gauges.push_back(std::move(ages));
  gauges.push_back(std::move(waiting));
  gauges.push_back(std::move(leader));
  return gauges;
}

}  // namespace

Counters::Counters(Metrics& metrics, const Cache& cache, std::function<bool()> leading)
    : verb_seconds(metrics.AddHistogram("berth_verb_seconds", "Time to answer the scheduler.",
                                        {"verb", {"filter", "prioritize", "bind", "preempt"}})),
      refusals(metrics.AddCounter(
          "berth_refusals_total",
          "Attempts in which a pod fitted no node, once for each reason that some node gave.",
          Reasons())),
      binds(metrics.AddCounter("berth_binds_total",
                               "Binds: made, refused because the room had gone, or failed.",
                               {"outcome", {"bound", "refused", "failed"}})),
      wakeups(metrics.AddCounter("berth_wakeups_total",
                                 "Times the scheduler was woken because a waiting pod fits.")),
      nominations(
          metrics.AddCounter("berth_nominations_total",
                             "Times a pod was sent to a node outside the scheduler's sample.")),
      evictions(
          metrics.AddCounter("berth_evictions_total", "Pods evicted over their scratch space.")),
      preemptions(metrics.AddCounter("berth_preemptions_total",
                                     "Preemptions: started, vetoed because they would not help, or "
                                     "failed after victims had died.",
                                     {"outcome", {"started", "vetoed", "failed"}})),
      victims(metrics.AddCounter("berth_preemption_victims_total",
                                 "Pods preempted, by who removed them.",
                                 {"by", {"berth", "scheduler"}})),
      restoring_evictions(
          metrics.AddCounter("berth_restoring_evictions_total",
                             "Pods evicted to restore the broken reservations of other pods.")),
      spare_evictions(metrics.AddCounter("berth_spare_evictions_total",
                                         "Spare pods evicted, by why.",
                                         {"reason", {"memory", "cpu", "disk", "preempted"}})),
      controller_failures(
          metrics.AddCounter("berth_controller_failures_total",
                             "Attempts of a controller that failed, and will be repeated.",
                             {"controller",
                              {"evict", "wake", "startup_taint", "reservation", "preempt",
                               "restore", "save_holds", "successor"}})) {
  metrics.AddGauges([&cache, leading = std::move(leading)] { return Gauges(cache, leading()); });
}

}  // namespace berth::extender
