#include "deviceplugin/report/publisher.h"

#include <fmt/core.h>

#include "core/text.h"
#include "deviceplugin/report/capacity.h"
#include "kube/objects/node_berth.h"
#include "support/files.h"
#include "support/log.h"

namespace berth::plugin {
namespace {

std::string BerthPath(const std::string& name) {
  return fmt::format("{}/{}", kube::kNodeBerthsPath, kube::UrlEscape(name));
}

}  // namespace

Publisher::Publisher(kube::Api& api, std::string owned_file, const Recorder& recorder)
    : api_(api), owned_file_(std::move(owned_file), Durability::kPowerCut), recorder_(recorder) {
  const std::string names = owned_file_.Read().value_or("");
  for (const std::string_view name : Split(names)) owned_.insert(Resource::Named(name));
}

absl::Status Publisher::Publish(const Snapshot& snapshot, const Report& report,
                                std::chrono::milliseconds heartbeat, Clock::time_point now) {
  const kube::NodeObject& node = *snapshot.node;
  if (node.uid.empty()) return absl::NotFoundError("the Node has been deleted");
  if (node.uid != node_uid_) resource_version_.clear();
  node_uid_ = node.uid;

  // Capacities first: the first report lifts the start-up taint.
  absl::Status status = PatchCapacities(snapshot);
  if (!resource_version_.empty() && written_ == report && now - written_at_ < heartbeat)
    return status;
  absl::Status written = WriteReport(node, report);
  // Someone has changed or deleted the object.
  if (absl::IsAborted(written) || absl::IsNotFound(written)) written = WriteReport(node, report);
  recorder_.report_writes(written.ok() ? "written" : "failed");
  if (written.ok()) {
    written_ = report;
    written_at_ = now;
  }
  status.Update(written);
  return status;
}

absl::Status Publisher::PatchCapacities(const Snapshot& snapshot) {
  const kube::NodeObject& node = *snapshot.node;
  const Amounts wanted = WantedCapacities(snapshot, owned_);
  std::erase_if(owned_,
                [&](Resource each) { return !each.IsBuiltIn() && !node.capacity.Find(each); });
  for (const Amounts::Entry& entry : wanted) owned_.insert(entry.resource);
  // The file comes first, so that a crash between the two leaves nothing on the Node for good.
  owned_file_.Save([this] {
    std::string names;
    for (const Resource resource : owned_) names.append(resource.name()).push_back('\n');
    return names;
  });

  const std::string patch = CapacityPatch(node, wanted, owned_);
  if (patch.empty()) return absl::OkStatus();
  LogInfo("setting the Node's capacities: {}", patch);
  return api_
      .Call({.method = "PATCH",
             .path = kube::NodePath(node.name) + "/status",
             .body = patch,
             .content_type = kube::kMergePatch})
      .status();
}

absl::Status Publisher::FindOrCreate(const kube::NodeObject& node) {
  absl::StatusOr<JsonDocument> object = api_.Call({.path = BerthPath(node.name)});
  if (absl::IsNotFound(object.status())) {
    object = api_.Call({.method = "POST",
                        .path = std::string(kube::kNodeBerthsPath),
                        .body = kube::EncodeNodeBerth({.name = node.name, .node_uid = node.uid})});
  }
  BERTH_RETURN_IF_ERROR(object.status());
  const Json metadata = object->root()["metadata"];
  for (const Json owner : metadata["ownerReferences"]) {
    if (owner["uid"].Text() != node.uid) {
      return absl::FailedPreconditionError(
          "the NodeBerth of an earlier Node of this name is still to be garbage-collected");
    }
  }
  resource_version_ = metadata["resourceVersion"].Text();
  return absl::OkStatus();
}

absl::Status Publisher::WriteReport(const kube::NodeObject& node, const Report& report) {
  if (resource_version_.empty()) BERTH_RETURN_IF_ERROR(FindOrCreate(node));
  const std::string body =
      kube::EncodeNodeBerth({.name = node.name,
                             .node_uid = node.uid,
                             .resource_version = std::exchange(resource_version_, {}),
                             .observed_at = std::chrono::system_clock::now(),
                             .report = report});
  BERTH_ASSIGN_OR_RETURN(
      const JsonDocument reply,
      api_.Call({.method = "PUT", .path = BerthPath(node.name) + "/status", .body = body}));
  resource_version_ = reply.root()["metadata"]["resourceVersion"].Text();
  return absl::OkStatus();
}

}  // namespace berth::plugin
