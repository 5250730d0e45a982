// Which NUMA nodes and disks of its node a pod uses. This is stored, in the annotation
// berth.dev/placement and in a report's `placements`.
#pragma once

#include <string>
#include <vector>

#include "core/model/pool_kind.h"

namespace berth {

// The order of each list matters: a container that asks for fewer NUMA nodes or disks than its pod
// has gets the first ones.
struct Placement {
  // The kernel's ids of the NUMA nodes. Empty for a pod that is not pinned.
  std::vector<int> numa_nodes;
  // The ids of the disks that hold the pod's scratch folders.
  std::vector<std::string> disks;
  // The ids of the disks behind the volumes that carry the pod's bandwidth and IOPS.
  std::vector<std::string> volume_disks;

  // In how many pools of `kind` the pod holds slots. Report::PoolAt() finds those pools.
  std::size_t pool_count(Scope kind) const {
    return kind == Scope::kNuma ? numa_nodes.size() : disks.size();
  }
  bool operator==(const Placement&) const = default;
};

}  // namespace berth
