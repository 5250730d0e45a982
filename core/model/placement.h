#pragma once

#include <string>
#include <vector>

#include "core/model/pool_kind.h"

namespace berth {

// Where on its node a pod is. A container that asks for fewer NUMA nodes or disks than its pod gets
// the first ones, so the order matters.
struct Placement {
  std::vector<int> numa_nodes;  // Empty for a pod that is not pinned.
  std::vector<std::string> disks;
  std::vector<std::string> volume_disks;  // The disks behind the pod's berth.dev/volumes.

  // In how many pools of `kind` the pod holds slots. Report::PoolAt() finds those pools.
  std::size_t pool_count(Scope kind) const {
    return kind == Scope::kNuma ? numa_nodes.size() : disks.size();
  }
  bool operator==(const Placement&) const = default;
};

}  // namespace berth
