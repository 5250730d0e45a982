#include "extender/controllers/waker.h"

#include "support/log.h"

namespace berth::extender {

void WriteWakeAnnotation(JsonWriter& json) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  json.Key("annotations").BeginObject();
  json.Field(kube::kWakeAnnotation, std::to_string(now / std::chrono::microseconds(1))).EndObject();
}

Waker::Waker(const ControllerContext& context, Backoff backoff)
    : context_(context),
      queue_(context.QueueOptions("wake", "wake the scheduler through Node", backoff),
             [this](const WorkQueue::Item& node) { return WakeFor(node); }) {}

void Waker::Scan() {
  for (const std::string& node : context_.cache.WakePods()) queue_.Add(node);
}

absl::Status Waker::WakeFor(const WorkQueue::Item& node) {
  if (!context_.cache.OwesWakeUp(node.key)) return absl::OkStatus();
  absl::Status status = WakeScheduler(context_, node.key, node.stop);
  if (status.ok() || absl::IsNotFound(status)) return absl::OkStatus();
  // From Kubernetes 1.32, a change of any Node wakes the pod. Before that, the pod must pass the
  // scheduler's basic checks on that Node, so one substitute may not be enough. The error is
  // returned in any case, and the next attempt shows whether the pod was tried.
  if (const auto substitute = context_.cache.SubstituteForWakeUp(node.key, node.failures)) {
    WakeScheduler(context_, *substitute, node.stop).IgnoreError();
  }
  return status;
}

absl::Status WakeScheduler(const ControllerContext& context, const std::string& node,
                           const std::stop_token& stop) {
  JsonWriter patch;
  WriteWakeAnnotation(patch.BeginObject().Key("metadata").BeginObject());
  BERTH_RETURN_IF_ERROR(context.api
                            .Call({.method = "PATCH",
                                   .path = kube::NodePath(node),
                                   .body = patch.EndObject().EndObject().Take(),
                                   .content_type = kube::kMergePatch,
                                   .timeout = std::chrono::seconds(3),
                                   .stop = stop})
                            .status());
  LogDebug("woke the scheduler through {}", node);
  context.counters.wakeups("");
  return absl::OkStatus();
}

}  // namespace berth::extender
