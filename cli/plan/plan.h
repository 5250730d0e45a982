// `plan`: where the pods that are not bound would go.
#pragma once

#include <string>
#include <vector>

#include "cli/shared/snapshot.h"

namespace berth::cli {

// The pointers are into the cluster.
struct Planned {
  const kube::Pod* pod = nullptr;
  const NodeInfo* node_info = nullptr;  // Null where it is refused.
  Placement placement;
  std::string reason;
};

// Gives each waiting pod, in order, the node that scores best, and charges it there. Of nodes that
// tie, the first by name wins. A large cluster is sampled; see Sampler.
std::vector<Planned> Plan(ClusterSnapshot& cluster, Notes& notes);

std::string PlanAsText(const std::vector<Planned>& plan);
std::string PlanAsJson(const std::vector<Planned>& plan);

}  // namespace berth::cli
