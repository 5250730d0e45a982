#include "extender/controllers/hold_keeper.h"

#include <fmt/core.h>

#include "core/text.h"
#include "kube/objects/workload.h"

namespace berth::extender {
namespace {

constexpr std::chrono::seconds kHoldCallTimeout{3};

// How many pods with the claims of `pod_name` the controller wants. Berth cannot read a controller
// of any other kind, such as an operator's, and expects it to replace the pod.
absl::StatusOr<std::int64_t> ReadWantedPods(kube::Api& api, const std::string& ns,
                                            std::string_view pod_name, PodOwner owner,
                                            const std::stop_token& stop) {
  static constexpr std::pair<std::string_view, std::string_view> kPaths[] = {
      {"StatefulSet.apps", "/apis/apps/v1/namespaces/{}/statefulsets/{}"},
      {"ReplicaSet.apps", "/apis/apps/v1/namespaces/{}/replicasets/{}"},
      {"Deployment.apps", "/apis/apps/v1/namespaces/{}/deployments/{}"},
      {"Job.batch", "/apis/batch/v1/namespaces/{}/jobs/{}"}};
  for (const auto& [kind, path] : kPaths) {
    if (kind != owner.kind) continue;
    const absl::StatusOr<JsonDocument> object = api.Call(
        {.path = fmt::format(fmt::runtime(path), kube::UrlEscape(ns), kube::UrlEscape(owner.name)),
         .timeout = kHoldCallTimeout,
         .stop = stop});
    if (absl::IsNotFound(object.status())) return 0;
    BERTH_RETURN_IF_ERROR(object.status());
    const Json workload = object->root();
    if (workload["metadata"]["deletionTimestamp"].IsText()) return 0;
    const std::int64_t wanted = kube::WantedPods(kind.substr(0, kind.find('.')), workload);
    if (kind == "StatefulSet.apps") {
      const std::int64_t first = workload["spec"]["ordinals"]["start"].Integer().value_or(0);
      const std::int64_t ordinal =
          ParseInteger(pod_name.substr(pod_name.rfind('-') + 1)).value_or(-1);
      return ordinal >= first && ordinal - first < wanted ? 1 : 0;
    }
    // A Deployment scales its old ReplicaSet down to make the pod anew in another.
    owner = kube::DecodeOwner(workload["metadata"]);
    if (kind != "ReplicaSet.apps" || owner.kind.empty()) return wanted;
  }
  return 1;
}

}  // namespace

HoldKeeper::HoldKeeper(const ControllerContext& context, const kube::ListWatch& reports,
                       Backoff backoff, std::chrono::milliseconds poll_interval)
    : context_(context),
      reports_(reports),
      saves_(context.QueueOptions("save_holds", "save the holds of", backoff),
             [this](const WorkQueue::Item& node) { return Save(node.key, node.stop); }),
      successors_(context.QueueOptions("successor", "read the controller of the pod", backoff,
                                       /*cooldown=*/poll_interval),
                  [this](const WorkQueue::Item& item) { return CheckSuccessor(item); }) {}

void HoldKeeper::Scan() {
  std::vector<std::string> ended;
  context_.cache.VisitHolds([&](const Hold& hold) {
    if (hold.reason == Hold::Reason::kRestart) ended.push_back(hold.uid);
  });
  for (const std::string& uid : ended) successors_.Add(uid);
  for (const std::string& node : context_.cache.TakeNodesWithUnsavedHolds()) saves_.Add(node);
}

absl::Status HoldKeeper::Save(const std::string& node, const std::stop_token& stop) {
  const kube::StoredHolds stored = context_.cache.HoldsOn(node);
  JsonWriter json;
  json.BeginObject().Key("metadata").BeginObject().Key("annotations").BeginObject();
  json.Key(kube::kHoldsAnnotation);
  if (stored.holds.empty()) {
    json.Null();
  } else {
    json.String(kube::EncodeHolds(stored.writer, stored.holds,
                                  {context_.cache.Now(), reports_.ServerTime()}));
  }
  const absl::Status status =
      context_.api
          .Call({.method = "PATCH",
                 .path = fmt::format("{}/{}", kube::kNodeBerthsPath, kube::UrlEscape(node)),
                 .body = json.EndObject().EndObject().EndObject().Take(),
                 .content_type = kube::kMergePatch,
                 .timeout = kHoldCallTimeout,
                 .stop = stop})
          .status();
  // A node without a plugin has no NodeBerth.
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

absl::Status HoldKeeper::CheckSuccessor(const WorkQueue::Item& item) {
  const std::optional<Hold> hold = context_.cache.FindHold(item.key);
  if (!hold || hold->reason != Hold::Reason::kRestart) return absl::OkStatus();
  BERTH_ASSIGN_OR_RETURN(
      const std::int64_t wanted,
      ReadWantedPods(context_.api, hold->ns, hold->name, hold->owner, item.stop));
  context_.cache.NoteWantedPods(item.key, wanted);
  return absl::OkStatus();
}

}  // namespace berth::extender
