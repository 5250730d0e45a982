// Chooses the NUMA nodes and disks for a pod within one node. Only place.cc uses this, and it
// checks the report and the room of the whole node itself.
#pragma once

#include "core/placement/candidates.h"
#include "core/placement/place.h"

namespace berth {

// If `pinned` is false, the pod gets no NUMA nodes even if it asks for some. If the search
// overbooks, the verdict is always a Fit.
Verdict ChoosePools(const Node& node, const Demand& demand, const Volumes& volumes,
                    const Search& search, bool pinned);

}  // namespace berth
