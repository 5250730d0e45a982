#include "deviceplugin/cluster/pod_source.h"

namespace berth::plugin {

PodPtr DecodeKubeletPod(Json object) {
  PodPtr pod = std::make_shared<const kube::Pod>(kube::DecodePod(object));
  return pod->kubelet_uid.empty() ? nullptr : pod;
}

absl::StatusOr<PodPtr> PodSource::Get(const std::string& ns, const std::string& name) const {
  const auto reply =
      api_.Call({.path = kube::ObjectPath(ns, "pods", name), .timeout = std::chrono::seconds(1)});
  if (absl::IsNotFound(reply.status())) return PodPtr();
  if (!reply.ok()) return reply.status();
  const PodPtr pod = DecodeKubeletPod(reply->root());
  return pod && pod->node == node_ ? pod : nullptr;
}

absl::StatusOr<std::vector<PodPtr>> PodSource::List(std::chrono::milliseconds timeout) const {
  BERTH_ASSIGN_OR_RETURN(
      const JsonDocument list,
      api_.Call({.path = "/api/v1/pods?fieldSelector=" + kube::UrlEscape("spec.nodeName=" + node_),
                 .timeout = timeout}));
  // Scratch folders are deleted on the strength of this list, so an odd reply is no empty list.
  if (!list.root()["items"].IsArray()) return absl::UnknownError("the reply is no list of pods");
  std::vector<PodPtr> pods;
  for (const Json object : list.root()["items"]) {
    if (PodPtr pod = DecodeKubeletPod(object)) pods.push_back(std::move(pod));
  }
  return pods;
}

}  // namespace berth::plugin
