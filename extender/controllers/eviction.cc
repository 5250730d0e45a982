#include "extender/controllers/eviction.h"

#include <algorithm>

#include "extender/verbs/catch_up.h"

namespace berth::extender {

absl::Status EvictPod(kube::Api& api, const kube::Pod& pod, const std::stop_token& stop,
                      const EvictionOptions& options) {
  JsonWriter json;
  json.BeginObject().Field("apiVersion", "policy/v1").Field("kind", "Eviction");
  json.Key("metadata").BeginObject().Field("name", pod.name).EndObject();
  json.Key("deleteOptions").BeginObject();
  if (options.grace) json.Key("gracePeriodSeconds").Int(options.grace->count());
  json.Key("preconditions").BeginObject().Field("uid", pod.uid);
  return api
      .Call({.method = "POST",
             .path = kube::ObjectPath(pod.ns, "pods", pod.name) +
                     (options.dry_run ? "/eviction?dryRun=All" : "/eviction"),
             .body = json.EndObject().EndObject().EndObject().Take(),
             .stop = stop})
      .status();
}

absl::Status EvictTogether(const ControllerContext& context,
                           absl::FunctionRef<std::optional<EvictionOrder>()> find_order,
                           absl::FunctionRef<void(const kube::Pod&)> evicted,
                           const std::stop_token& stop) {
  const std::optional<EvictionOrder> order = find_order();
  if (!order) return absl::OkStatus();
  // The cache does not keep the names of bound pods.
  BERTH_ASSIGN_OR_RETURN(
      std::vector<kube::Pod> pods,
      ListPodsOn(context.api, order->node, /*fresh=*/false, std::chrono::seconds(10), stop));
  std::erase_if(pods, [&](const kube::Pod& pod) {
    return pod.deleting || std::ranges::count(order->victims, pod.uid) == 0;
  });
  for (const bool dry_run : {true, false}) {
    if (dry_run && pods.size() == 1) continue;
    const std::optional<EvictionOrder> latest = find_order();
    if (!latest || latest->victims != order->victims || !context.enabled()) break;
    for (const kube::Pod& pod : pods) {
      absl::Status status = EvictPod(context.api, pod, stop, {.dry_run = dry_run});
      if (absl::IsNotFound(status)) continue;
      if (!status.ok()) {
        const bool answered = !absl::IsUnavailable(status) && !absl::IsUnknown(status);
        if (answered || dry_run) context.cache.ExemptFromEviction(order->node, pod.uid);
        return status;
      }
      if (!dry_run) evicted(pod);
    }
  }
  return absl::OkStatus();
}

}  // namespace berth::extender
