// The answer of `explain` for a pod that has no node: why, and what would change that.
#pragma once

#include "cli/shared/snapshot.h"

namespace berth::cli {

std::string ExplainWaiting(const ClusterSnapshot& cluster, const PodInfo& entry);

}  // namespace berth::cli
