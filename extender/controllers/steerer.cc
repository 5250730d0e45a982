#include "extender/controllers/steerer.h"

#include "extender/controllers/waker.h"

namespace berth::extender {
namespace {

// Before Kubernetes 1.32, a change of the status alone does not make the scheduler try a pod again.
// The status subresource takes annotations too.
std::string NominationPatch(const std::string& uid, const std::string& node) {
  JsonWriter json;
  json.BeginObject().Key("metadata").BeginObject().Field("uid", uid);
  if (!node.empty()) WriteWakeAnnotation(json);
  json.EndObject().Key("status").BeginObject().Key("nominatedNodeName");
  return (node.empty() ? json.Null() : json.String(node)).EndObject().EndObject().Take();
}

}  // namespace

Steerer::Steerer(const ControllerContext& context, Backoff backoff)
    : context_(context),
      trials_(context.QueueOptions("wake", "have the scheduler try the pod", backoff),
              [this](const WorkQueue::Item& item) { return HoldTrial(item); }) {}

void Steerer::Scan() {
  if (context_.enabled()) context_.cache.SteerPods();
  for (const std::string& uid : context_.cache.TakeTrials()) trials_.Add(uid);
}

absl::Status Steerer::HoldTrial(const WorkQueue::Item& item) {
  const std::optional<Trial> trial = context_.cache.FindTrial(item.key);
  if (!trial) return absl::OkStatus();
  if (!trial->nominate) return WakeScheduler(context_, trial->node, item.stop);
  absl::Status status =
      context_.api
          .Call({.method = "PATCH",
                 .path = kube::ObjectPath(trial->ns, "pods", trial->name) + "/status",
                 .body = NominationPatch(item.key, trial->node),
                 .content_type = kube::kMergePatch,
                 .timeout = std::chrono::seconds(3),
                 .stop = item.stop})
          .status();
  if (trial->node.empty() || absl::IsNotFound(status)) return status;
  if (status.ok()) {
    context_.counters.nominations("");
    context_.counters.wakeups("");
  } else {
    // Without a nomination, each attempt at least gets the pod another sample.
    WakeScheduler(context_, trial->node, item.stop).IgnoreError();
  }
  return status;
}

}  // namespace berth::extender
