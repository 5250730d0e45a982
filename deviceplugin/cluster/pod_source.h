// Reads this node's pods straight from the API server, for decisions that cannot rely on a watch
// that may be behind.
#pragma once

#include "deviceplugin/state/assignment.h"
#include "kube/api/api.h"

namespace berth::plugin {

// Decodes a pod, or returns null for a mirror pod that the kubelet has not confirmed as its own.
// Anyone can create one of those, and it never runs, so the plugin takes no notice of it.
PodPtr DecodeKubeletPod(Json object);

// Thread-safe.
class PodSource {
 public:
  PodSource(kube::Api& api, std::string node) : api_(api), node_(std::move(node)) {}

  // Returns null if this node has no such pod. Waits for at most a second.
  absl::StatusOr<PodPtr> Get(const std::string& ns, const std::string& name) const;
  absl::StatusOr<std::vector<PodPtr>> List(std::chrono::milliseconds timeout) const;

 private:
  kube::Api& api_;
  std::string node_;
};

}  // namespace berth::plugin
