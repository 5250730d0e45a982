// The API server, as far as it concerns one node.
#pragma once

#include "deviceplugin/node_state.h"
#include "kube/api/list_watch.h"

namespace berth::plugin {

// Consistent reads, for when the watch may lag. Thread-safe.
class PodSource {
 public:
  PodSource(kube::Api& api, std::string node) : api_(api), node_(std::move(node)) {}

  // Null if there is no such pod on this node.
  absl::StatusOr<PodPtr> Get(const std::string& ns, const std::string& name) const;
  absl::StatusOr<std::vector<PodPtr>> List(std::chrono::milliseconds timeout) const;

 private:
  kube::Api& api_;
  std::string node_;
};

// Keeps the Node, its pods and its local volumes in `state` for as long as it lives.
class ClusterWatch {
 public:
  ClusterWatch(kube::Api& api, const std::string& node, NodeState& state);

  bool listed() const { return pods_.listed() && node_.listed(); }

 private:
  kube::WatchHandlers NodeHandlers();
  kube::WatchHandlers PodHandlers();
  kube::WatchHandlers VolumeHandlers();

  kube::Api& api_;
  NodeState& state_;
  // Set during a list. Each belongs to its watch's thread.
  std::optional<std::vector<PodPtr>> listed_pods_;
  std::optional<std::map<std::string, kube::LocalVolume>> listed_volumes_;
  // Started by the Node's watch: only its labels tell which volumes to keep.
  std::optional<kube::ListWatch> volumes_;
  kube::ListWatch pods_;
  kube::ListWatch node_;
};

}  // namespace berth::plugin
