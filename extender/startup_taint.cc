#include "extender/startup_taint.h"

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

}  // namespace

void RemoveStartupTaints(kube::Api& api, State& state) {
  std::vector<std::pair<std::string, int>> tainted;
  {
    const std::lock_guard lock(state.mutex);
    state.cluster.ForEachNode([&](const CachedNode& node) {
      if (node.startup_taint() < 0 || node.report() == nullptr || node.stale()) return;
      tainted.emplace_back(node.name(), node.startup_taint());
    });
  }
  for (const auto& [name, position] : tainted) {
    const absl::Status status = api.Call({.method = "PATCH",
                                          .path = kube::NodePath(name),
                                          .body = RemovalPatch(position),
                                          .content_type = kube::kJsonPatch})
                                    .status();
    if (status.ok()) {
      LogInfo("{} has reported; removed its taint {}", name, kube::kStartupTaint);
    } else if (!absl::IsInvalidArgument(status)) {  // That is the test, as after another replica.
      return LogWarn("cannot remove the taint {}: {}", kube::kStartupTaint, Message(status));
    }
  }
}

}  // namespace berth::extender
