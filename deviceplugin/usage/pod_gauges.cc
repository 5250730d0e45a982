#include "deviceplugin/usage/pod_gauges.h"

namespace berth::plugin {

std::vector<Gauge> PodGauges(const std::string& node, const NodeUsage& usage) {
  std::vector<Gauge> gauges = {
      {"berth_pod_reserved", "What the pod is charged in the pool."},
      {"berth_pod_limit", "The disk limit that the kernel holds for reads, and again for writes."},
      {"berth_pod_used", "The bytes of memory or scratch space that the pod holds in the pool."},
      {"berth_pod_consumed_total",
       "The CPU seconds, bytes or operations that the pod has used.",
       {},
       true},
      {"berth_pod_throttled_seconds_total", "For how long the pod has been held back.", {}, true}};
  enum { kReserved, kLimit, kUsed, kConsumed, kThrottled };
  for (const PodUsage& pod : usage.pods) {
    for (const Usage& each : pod.usages) {
      const auto add = [&](int gauge, std::optional<Amount> amount, double divisor) {
        if (!amount) return;
        gauges[gauge].samples.push_back({{{"node", node},
                                          {"namespace", pod.ns},
                                          {"pod", pod.name},
                                          {"scope", std::string(ScopeName(each.scope))},
                                          {"pool", each.scope == Scope::kNode ? node : each.pool},
                                          {"resource", std::string(each.resource.name())}},
                                         static_cast<double>(*amount) / divisor});
      };
      const double divisor = each.resource.IsInMillicores() ? 1000 : 1;
      if (each.reserved > 0) add(kReserved, each.reserved, divisor);
      add(kLimit, each.limit, 1);
      add(IsRate(each.resource) ? kConsumed : kUsed, each.used, divisor);
      add(kThrottled, each.throttled_ms, 1000);
    }
  }
  return gauges;
}

}  // namespace berth::plugin
