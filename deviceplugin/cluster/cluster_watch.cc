#include "deviceplugin/cluster/cluster_watch.h"

#include <utility>

#include "deviceplugin/cluster/pod_source.h"
#include "support/log.h"

namespace berth::plugin {

ClusterWatch::ClusterWatch(kube::Api& api, const std::string& node, NodeState& state,
                           std::set<std::string> local_classes)
    : api_(api),
      node_name_(node),
      state_(state),
      local_classes_(std::move(local_classes)),
      pods_(api, {.path = "/api/v1/pods", .field_selector = "spec.nodeName=" + node},
            PodHandlers()),
      node_(api, {.path = "/api/v1/nodes", .field_selector = "metadata.name=" + node},
            NodeHandlers()) {}

kube::WatchHandlers ClusterWatch::NodeHandlers() {
  const auto put = [this](Json object) {
    const absl::StatusOr<kube::NodeObject> node = kube::DecodeNode(object);
    if (!node.ok()) return LogError("cannot read this Node: {}", Message(node.status()));
    const bool volumes_may_differ = UpdateLabels(node->labels);
    state_.SetNode(*node);
    WatchVolumes(volumes_may_differ);
  };
  return {.put = put, .remove = [this](Json) { state_.NodeDeleted(); }};
}

kube::WatchHandlers ClusterWatch::PodHandlers() {
  const auto put = [this](Json object) {
    const PodPtr pod = DecodeKubeletPod(object);
    if (!pod) return;
    listed_pods_ ? listed_pods_->push_back(pod) : state_.PutPod(pod);
  };
  const auto remove = [this](Json object) {
    if (const PodPtr pod = DecodeKubeletPod(object)) state_.RemovePod(pod->kubelet_uid);
  };
  const auto end_list = [this] {
    state_.ReplacePods(*std::exchange(listed_pods_, std::nullopt));
    pods_listed_ = true;
    WatchVolumes(false);
  };
  return {[this] { listed_pods_.emplace(); }, put, remove, end_list};
}

kube::WatchHandlers ClusterWatch::VolumeHandlers() {
  const std::lock_guard lock(labels_mutex_);
  const auto put = [this, classes = local_classes_](Json object) {
    const std::optional<kube::LocalVolume> local = kube::DecodeLocalVolume(object, classes);
    if (!local) return;
    // A running pod keeps its volume when the Node's labels change, and must keep its limit too.
    const bool wanted = CanMount(*local) || state_.SomePodUses(local->volume.claim);
    if (listed_volumes_) {
      if (wanted) (*listed_volumes_)[local->volume.name] = *local;
    } else {
      wanted ? state_.PutVolume(*local) : state_.RemoveVolume(local->volume.name);
    }
  };
  return {[this] { listed_volumes_.emplace(); }, put,
          [this](Json object) { state_.RemoveVolume(object["metadata"]["name"].String()); },
          [this] { state_.ReplaceVolumes(*std::exchange(listed_volumes_, std::nullopt)); }};
}

void ClusterWatch::SetLocalClasses(const std::set<std::string>& classes) {
  std::unique_lock lock(labels_mutex_);
  if (std::exchange(local_classes_, classes) == classes) return;
  lock.unlock();
  WatchVolumes(/*again=*/true);
}

bool ClusterWatch::UpdateLabels(const Labels& labels) {
  const std::lock_guard lock(labels_mutex_);
  const Labels before = std::exchange(labels_, labels);
  const auto value = [](const Labels& all, const std::string& key) {
    return all.contains(key) ? std::optional(all.at(key)) : std::nullopt;
  };
  return std::ranges::any_of(affinity_keys_, [&](const std::string& key) {
    return value(before, key) != value(labels, key);
  });
}

bool ClusterWatch::CanMount(const kube::LocalVolume& volume) {
  const std::lock_guard lock(labels_mutex_);
  for (const auto& term : volume.affinity.terms) {
    for (const Requirement& requirement : term.labels) affinity_keys_.insert(requirement.key);
  }
  return volume.affinity.terms.empty() || volume.affinity.Matches(node_name_, labels_);
}

void ClusterWatch::WatchVolumes(bool again) {
  const std::lock_guard lock(volumes_mutex_);
  if (!listed() || (volumes_ && !again)) return;
  volumes_.emplace(api_, kube::WatchOptions{.path = "/api/v1/persistentvolumes", .page_size = 200},
                   VolumeHandlers());
}

}  // namespace berth::plugin
