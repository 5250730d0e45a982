// Turns a Deployment, ReplicaSet, StatefulSet or Job into the pods that its controller would
// create.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cli/input/pod_info.h"
#include "core/model/volumes.h"

namespace berth::cli {

// The most pods that Kubernetes supports in one cluster.
inline constexpr std::int64_t kMaxReplicas = 150'000;

struct Workload {
  std::string kind;
  // The workload's pod template, decoded under the workload's own name and namespace.
  PodInfo pattern;
  std::int64_t replicas = 0;
  Requirements selector;  // Selects the pods that the workload already has.
  // Only a StatefulSet has these two members.
  std::int64_t first_ordinal = 0;
  // Each key lacks the "-ORDINAL" that is added for each replica.
  std::vector<Claim> claim_templates;
};

bool IsWorkloadKind(std::string_view kind);
absl::StatusOr<Workload> DecodeWorkload(std::string_view kind, Json object);

// Returns the pods that the workload needs besides those that it has among `existing`. They are
// named NAME-0, NAME-1 and so on. The claims that a StatefulSet would create for them are added to
// `volumes`, unless they are there already.
std::vector<PodInfo> MissingPods(const Workload& workload, std::span<const PodInfo> existing,
                                 Volumes& volumes);

}  // namespace berth::cli
