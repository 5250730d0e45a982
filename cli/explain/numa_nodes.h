// The figures behind the refusals about exclusive cores, devices and the kubelet's own alignment.
#pragma once

#include "cli/shared/snapshot.h"

namespace berth::cli {

// Returns a heading and a line for each NUMA node that matters, or nothing for any other refusal.
std::vector<std::string> ExplainNumaNodes(const ClusterSnapshot& cluster, const NodeInfo& info,
                                          const Demand& demand, const Refusal& refusal);

}  // namespace berth::cli
