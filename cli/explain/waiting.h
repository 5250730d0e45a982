// The answer of `explain` for a pod that has no node: why, and what would change that.
#pragma once

#include "cli/shared/snapshot.h"

namespace berth::cli {

// `pod` is a position in `cluster.pods`. The snapshot is a copy, since other pods may be placed in
// it.
std::string ExplainWaiting(ClusterSnapshot cluster, std::size_t pod);

}  // namespace berth::cli
