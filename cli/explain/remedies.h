// The part of `explain` that says how room could be made for a pod that fits nowhere.
#pragma once

#include "cli/shared/snapshot.h"

namespace berth::cli {

// Lines about the room that is held for the pod, and about held room that keeps it off a node.
std::string ExplainHolds(const ClusterSnapshot& cluster, const PodInfo& entry,
                         const PeerCheck& peers);

// Names the pods that the pod would preempt. If there are none, it says why, and names the pods
// that would have to move.
std::string ExplainRemedies(const ClusterSnapshot& cluster, const PodInfo& entry,
                            const PeerCheck& peers);

}  // namespace berth::cli
