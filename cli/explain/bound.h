// The answer of `explain` for a pod that has a node: where it is, what the kernel enforces on it,
// and what is wrong.
#pragma once

#include "cli/shared/snapshot.h"
#include "core/model/pod_usage.h"

namespace berth::cli {

// `pod` is a position in `cluster.pods`. `measured` is what the node's plugin has just read from
// the kernel, or null if it could not be asked.
std::string ExplainBound(const ClusterSnapshot& cluster, std::size_t pod, const NodeInfo& info,
                         const NodeUsage* measured);

}  // namespace berth::cli
