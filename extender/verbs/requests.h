// Decodes the bodies of kube-scheduler's calls to an extender. Any input gives either a request or
// an error that names the cause. The outermost keys match in upper or lower case, as they do in Go.
// The functions keep no state, so any thread may call them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "extender/cache/answers.h"
#include "kube/objects/pod.h"
#include "kube/objects/pod_node_rules.h"

namespace berth::extender {

// 5,000 whole Node objects come to about 100 MiB, and their names to about 200 KiB.
inline constexpr std::size_t kMaxRequestBytes = 128 << 20;
// The limit for one pod, one Node, or the list of one node's victims.
inline constexpr std::size_t kMaxObjectBytes = 8 << 20;
inline constexpr std::size_t kMaxCandidates = 100'000;

// The request of filter and of prioritize: a pod, and the nodes that it could go to.
struct NodesRequest {
  kube::Pod pod;
  kube::SchedulingNeeds needs;
  std::vector<std::string_view> names;  // These point into `name_storage`.
  // A scheduler with `nodeCacheCapable: false` sends whole Node objects, and expects them back.
  // This is then the JSON text of each, which points into the request's body.
  std::optional<std::vector<std::string_view>> objects;
  std::unique_ptr<std::string> name_storage;
};

struct BindRequest {
  std::string ns;
  std::string name;
  std::string uid;
  std::string node;
};

struct PreemptRequest {
  kube::Pod pod;
  kube::SchedulingNeeds needs;
  std::vector<Victims> proposals;
};

// `body` must outlive the result.
absl::StatusOr<NodesRequest> DecodeNodesRequest(const std::string& body);
absl::StatusOr<BindRequest> DecodeBindRequest(const std::string& body);
absl::StatusOr<PreemptRequest> DecodePreemptRequest(const std::string& body);

}  // namespace berth::extender
