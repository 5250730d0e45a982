// Deployments, ReplicaSets, StatefulSets and Jobs, as the pods that their controllers would make.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cli/input/pod_info.h"
#include "core/model/volumes.h"

namespace berth::cli {

// The most pods that a cluster supports.
inline constexpr std::int64_t kMaxReplicas = 150'000;

struct Workload {
  std::string kind;
  PodInfo pattern;  // Its template, under the workload's own name and namespace.
  std::int64_t replicas = 0;
  Requirements selector;  // Finds the pods that it has already.
  // For a StatefulSet.
  std::int64_t first_ordinal = 0;
  std::vector<Claim> claim_templates;  // Their keys lack the "-ORDINAL".
};

bool IsWorkloadKind(std::string_view kind);
absl::StatusOr<Workload> DecodeWorkload(std::string_view kind, Json object);

// The pods that the workload lacks, given those that exist, named NAME-0, NAME-1 and so on. Adds
// the claims that a StatefulSet would make for them to `volumes`, unless they are there.
std::vector<PodInfo> MissingPods(const Workload& workload, std::span<const PodInfo> existing,
                                 Volumes& volumes);

}  // namespace berth::cli
