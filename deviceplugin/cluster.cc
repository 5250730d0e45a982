#include "deviceplugin/cluster.h"

#include "support/log.h"

namespace berth::plugin {
namespace {

PodPtr Shared(Json object) { return std::make_shared<const kube::Pod>(kube::DecodePod(object)); }

}  // namespace

absl::StatusOr<PodPtr> PodSource::Get(const std::string& ns, const std::string& name) const {
  const auto reply =
      api_.Call({.path = kube::ObjectPath(ns, "pods", name), .timeout = std::chrono::seconds(1)});
  if (absl::IsNotFound(reply.status())) return PodPtr();
  if (!reply.ok()) return reply.status();
  const PodPtr pod = Shared(reply->root());
  return pod->node == node_ ? pod : nullptr;
}

absl::StatusOr<std::vector<PodPtr>> PodSource::List(std::chrono::milliseconds timeout) const {
  BERTH_ASSIGN_OR_RETURN(
      const JsonDocument list,
      api_.Call({.path = "/api/v1/pods?fieldSelector=" + kube::UrlEscape("spec.nodeName=" + node_),
                 .timeout = timeout}));
  // Scratch folders are deleted on the strength of this.
  if (!list.root()["items"].IsArray()) return absl::UnknownError("the reply is no list of pods");
  std::vector<PodPtr> pods;
  for (const Json object : list.root()["items"]) pods.push_back(Shared(object));
  return pods;
}

ClusterWatch::ClusterWatch(kube::Api& api, const std::string& node, NodeState& state)
    : api_(api),
      state_(state),
      pods_(api, {.path = "/api/v1/pods", .field_selector = "spec.nodeName=" + node},
            PodHandlers()),
      node_(api, {.path = "/api/v1/nodes", .field_selector = "metadata.name=" + node},
            NodeHandlers()) {}

kube::WatchHandlers ClusterWatch::NodeHandlers() {
  const auto put = [this](Json object) {
    absl::StatusOr<kube::NodeObject> node = kube::DecodeNode(object);
    if (!node.ok()) return LogError("cannot read this Node: {}", Message(node.status()));
    if (state_.With([&](const Snapshot& now) { return now.node == *node; })) return;
    state_.Change([&](Snapshot& now) { now.node = *std::move(node); });
    if (!volumes_) {
      volumes_.emplace(api_,
                       kube::WatchOptions{.path = "/api/v1/persistentvolumes", .page_size = 200},
                       VolumeHandlers());
    }
  };
  // Pods may still run on a node whose object was deleted, and keep their profile.
  const auto remove = [this](Json) {
    state_.Change([](Snapshot& now) {
      if (now.node) now.node->uid.clear();
    });
  };
  return {.put = put, .remove = remove};
}

kube::WatchHandlers ClusterWatch::PodHandlers() {
  return {.begin_list = [this] { listed_pods_.emplace(); },
          .put =
              [this](Json object) {
                const PodPtr pod = Shared(object);
                if (listed_pods_) return listed_pods_->push_back(pod);
                // Most updates are to parts of the status that Berth does not keep.
                if (state_.With([&](const Snapshot& now) {
                      const auto known = now.pods.find(pod->kubelet_uid);
                      return known != now.pods.end() && *known->second == *pod;
                    })) {
                  return;
                }
                state_.Change([&](Snapshot& now) { now.PutPod(pod); });
              },
          .remove =
              [this](Json object) {
                state_.Change(
                    [&](Snapshot& now) { now.RemovePod(kube::DecodePod(object).kubelet_uid); });
              },
          .end_list =
              [this] {
                state_.Change([&](Snapshot& now) { now.ReplacePods(*listed_pods_); });
                listed_pods_.reset();
              }};
}

kube::WatchHandlers ClusterWatch::VolumeHandlers() {
  const auto put = [this](Json object) {
    const std::optional<kube::LocalVolume> local = kube::DecodeLocalVolume(object);
    if (!local || !state_.With([&](const Snapshot& now) {
          return local->affinity.terms.empty() ||
                 local->affinity.Matches(now.node->name, now.node->labels);
        })) {
      return;
    }
    if (listed_volumes_) {
      (*listed_volumes_)[local->volume.name] = *local;
    } else {
      state_.Change([&](Snapshot& now) { now.volumes[local->volume.name] = *local; });
    }
  };
  return {.begin_list = [this] { listed_volumes_.emplace(); },
          .put = put,
          .remove =
              [this](Json object) {
                const std::string name = object["metadata"]["name"].String();
                state_.With([&](Snapshot& now) { now.volumes.erase(name); });
              },
          .end_list =
              [this] {
                state_.Change([&](Snapshot& now) {
                  now.volumes = *std::move(listed_volumes_);
                  now.volumes_listed = true;
                });
                listed_volumes_.reset();
              }};
}

}  // namespace berth::plugin
