// Decodes the objects whose controllers create pods from a template: Deployments, DaemonSets, Jobs
// and the like.
#pragma once

#include <cstdint>
#include <string>

#include "cli/input/pod_info.h"

namespace berth::cli {

// The most pods that Kubernetes supports in one cluster.
inline constexpr std::int64_t kMaxReplicas = 150'000;

struct Workload {
  PodOwner self;   // The workload, as an owner reference names it. An example kind is "Job.batch".
  PodOwner owner;  // Its own controller, if it has one.
  std::string kind;
  // The pod that the controller would send, under the workload's own name and namespace.
  std::shared_ptr<PodTemplate> pattern;
  std::string node;           // The template's nodeName.
  std::int64_t replicas = 0;  // For a DaemonSet, the nodes decide instead.
  Requirements selector;
  std::int64_t first_ordinal = 0;

  const std::string& ns() const { return pattern->entry.pod.ns; }
};

// `name` is the object's own, or the one that was made from its generateName.
absl::StatusOr<Workload> DecodeWorkload(std::string_view kind, const std::string& name,
                                        Json object);

}  // namespace berth::cli
