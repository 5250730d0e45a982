#include "extender/waker.h"

#include "support/log.h"

namespace berth::extender {
namespace {

std::string WakePatch() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  JsonWriter json;
  json.BeginObject().Key("metadata").BeginObject().Key("annotations").BeginObject();
  json.Field(kWakeAnnotation, std::to_string(now / std::chrono::microseconds(1)));
  return json.EndObject().EndObject().EndObject().Take();
}

}  // namespace

std::set<std::string> Waker::ChangedNodes() {
  const std::lock_guard lock(state_.mutex);
  state_.cluster.ExpireReports(Clock::now());
  state_.cluster.ExpireNominations(Clock::now());
  state_.waiting.Expire(Clock::now());
  Cluster::Changes changes = state_.cluster.TakeChanges();
  if (state_.waiting.size() == 0) return {};
  if (changes.volumes && state_.waiting.AnyHasClaims()) {
    state_.cluster.ForEachNode([&](const CachedNode& node) {
      const Report* report = node.report();
      if (report != nullptr && !report->volumes.empty()) changes.nodes.insert(node.name());
    });
  }
  return std::move(changes.nodes);
}

void Waker::Step() {
  // The node to touch is one that the pod fits: older schedulers wake no pod for any other.
  for (const std::string& name : ChangedNodes()) {
    const std::lock_guard lock(state_.mutex);
    const CachedNode& node = state_.cluster.node(name);
    if (node.exists() && state_.waiting.TakeFitting(node)) owed_.insert(name);
  }
  while (!owed_.empty()) {
    const std::string& name = *owed_.begin();
    const absl::Status status = api_.Call({.method = "PATCH",
                                           .path = kube::NodePath(name),
                                           .body = WakePatch(),
                                           .content_type = kube::kMergePatch,
                                           .timeout = std::chrono::seconds(3)})
                                    .status();
    if (status.ok()) {
      LogDebug("woke the scheduler: a waiting pod now fits {}", name);
      counters_.wakeups("");
    } else if (!absl::IsNotFound(status)) {
      if (!std::exchange(failing_, true)) LogWarn("cannot wake the scheduler: {}", Message(status));
      return;
    }
    failing_ = false;
    owed_.erase(owed_.begin());
  }
}

}  // namespace berth::extender
