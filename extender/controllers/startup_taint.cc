#include "extender/controllers/startup_taint.h"

#include "support/log.h"

namespace berth::extender {
namespace {

// The test fails the patch if the list of taints has changed meanwhile.
std::string RemovalPatch(int position) {
  const std::string path = fmt::format("/spec/taints/{}", position);
  JsonWriter json;
  json.BeginArray().BeginObject().Field("op", "test").Field("path", path + "/key");
  json.Field("value", kube::kStartupTaint).EndObject();
  json.BeginObject().Field("op", "remove").Field("path", path).EndObject();
  return json.EndArray().Take();
}

bool IsReadyToLoseTaint(const CachedNode& node) {
  return node.startup_taint() >= 0 && node.report() != nullptr && !node.stale() &&
         !node.report()->plugin_stopping;
}

}  // namespace

StartupTaintRemover::StartupTaintRemover(const ControllerContext& context, Backoff backoff)
    : context_(context),
      queue_(context.QueueOptions("startup_taint", "remove the start-up taint from", backoff,
                                  /*cooldown=*/backoff.first),
             [this](const WorkQueue::Item& node) { return Remove(node); }) {}

void StartupTaintRemover::Scan() {
  std::vector<std::string> ready;
  context_.cache.VisitNodes([&](const CachedNode& node) {
    if (IsReadyToLoseTaint(node)) ready.push_back(node.name());
  });
  for (const std::string& name : ready) queue_.Add(name);
}

absl::Status StartupTaintRemover::Remove(const WorkQueue::Item& node) {
  int position = -1;
  context_.cache.VisitNode(node.key, [&](const CachedNode& cached) {
    if (IsReadyToLoseTaint(cached)) position = cached.startup_taint();
  });
  if (position < 0) return absl::OkStatus();
  absl::Status status = context_.api
                            .Call({.method = "PATCH",
                                   .path = kube::NodePath(node.key),
                                   .body = RemovalPatch(position),
                                   .content_type = kube::kJsonPatch,
                                   .timeout = std::chrono::seconds(3),
                                   .stop = node.stop})
                            .status();
  if (status.ok()) LogInfo("{} has reported; removed its taint {}", node.key, kube::kStartupTaint);
  // A failed test and an admission policy's denial both come as 422, so both are tried again.
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

}  // namespace berth::extender
