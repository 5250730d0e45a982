// Finds NUMA nodes and disks for a pod within one node. The whole node's room is place.cc's
// concern.
#pragma once

#include "core/placement/candidates.h"
#include "core/placement/place.h"

namespace berth {

// With `pinned` false, the pod's `numa` count is set aside.
Verdict ChoosePools(const Node& node, const Demand& demand, const Volumes& volumes,
                    const Search& search, bool pinned);

}  // namespace berth
