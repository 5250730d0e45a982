// Watches the objects in the API server that concern this node.
#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "deviceplugin/state/node_state.h"
#include "kube/api/list_watch.h"

namespace berth::plugin {

// Keeps the Node, its pods and its local volumes in a NodeState, for as long as it lives. Each of
// the three watches has a thread.
//
// A cluster can have many thousands of local volumes, so only those that this node can mount are
// kept. That depends on the Node's labels. When a label changes that some volume's node affinity
// names, the volumes are listed again.
class ClusterWatch {
 public:
  ClusterWatch(kube::Api& api, const std::string& node, NodeState& state,
               std::set<std::string> local_classes);

  // Whether the state has the Node and all of its pods. Thread-safe.
  bool listed() const { return pods_listed_ && state_.HasNode(); }

  // Call this with Config::LocalStorageClasses() when the configuration may have changed.
  // Thread-safe.
  void SetLocalClasses(const std::set<std::string>& classes);

 private:
  kube::WatchHandlers NodeHandlers();
  kube::WatchHandlers PodHandlers();
  kube::WatchHandlers VolumeHandlers();
  // Stores the Node's labels, and returns whether that can change which volumes it can mount.
  bool UpdateLabels(const Labels& labels);
  bool CanMount(const kube::LocalVolume& volume);
  // Starts the watch on volumes once listed() holds. With `again`, replaces one that is running.
  void WatchVolumes(bool again);

  kube::Api& api_;
  const std::string node_name_;
  NodeState& state_;
  std::atomic<bool> pods_listed_ = false;

  // What a list has brought so far. Each belongs to the thread of its watch.
  std::optional<std::vector<PodPtr>> listed_pods_;
  std::optional<std::map<std::string, kube::LocalVolume>> listed_volumes_;

  std::mutex labels_mutex_;  // Guards these three.
  std::set<std::string> local_classes_;
  Labels labels_;
  std::set<std::string> affinity_keys_;  // The labels that any volume's node affinity names.

  std::mutex volumes_mutex_;  // Guards starting and stopping `volumes_`.
  std::optional<kube::ListWatch> volumes_;
  kube::ListWatch pods_;
  kube::ListWatch node_;
};

}  // namespace berth::plugin
