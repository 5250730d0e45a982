#include "extender/counters.h"

namespace berth::extender {
namespace {

MetricLabel Reasons() {
  MetricLabel label{"reason"};
  for (int code = 0; code <= static_cast<int>(Refusal::Code::kVolumeDiskFull); ++code) {
    label.values.emplace_back(CodeName(static_cast<Refusal::Code>(code)));
  }
  return label;
}

std::vector<Gauge> Gauges(State& state) {
  Gauge ages{"berth_report_age_seconds", "Time since the node last wrote its report."};
  Gauge waiting{"berth_waiting_pods", "Pods that no node had room for when they were last tried."};
  const std::lock_guard lock(state.mutex);
  const Clock::time_point now = Clock::now();
  state.cluster.ForEachNode([&](const CachedNode& node) {
    if (node.report() == nullptr) return;
    const std::chrono::duration<double> age = now - node.reported_at();
    ages.samples.push_back({{{"node", node.name()}}, age.count()});
  });
  waiting.samples.push_back({{}, static_cast<double>(state.waiting.size())});
  std::vector<Gauge> gauges;
  gauges.push_back(std::move(ages));
  gauges.push_back(std::move(waiting));
  return gauges;
}

}  // namespace

Counters::Counters(Metrics& metrics, State& state)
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
      evictions(
          metrics.AddCounter("berth_evictions_total", "Pods evicted over their scratch space.")) {
  metrics.AddGauges([&state] { return Gauges(state); });
}

}  // namespace berth::extender
