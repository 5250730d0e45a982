// Which NUMA nodes and disks of its node a pod uses. This is stored, in the annotation
// berth.dev/placement and in a report's `placements`.
#pragma once

#include <string>
#include <vector>

#include "core/model/pool_kind.h"

namespace berth {

// A NUMA node on which a pod can end up, depending on the devices that the kubelet gives to it.
struct PossibleNumaNode {
  int id = 0;
  // The fewest NUMA nodes that the pod can have, if this is one of them. Its requests are divided
  // by that.
  int parts = 1;

  bool operator==(const PossibleNumaNode&) const = default;
};

// Something that the kubelet has given to a pod on one NUMA node: another plugin's devices, or CPUs
// and memory from its static managers.
struct Grant {
  int numa_node = 0;
  Resource resource;
  Amount amount = 0;

  bool operator==(const Grant&) const = default;
};

// The order of each list matters: a container that asks for fewer NUMA nodes or disks than its pod
// has gets the first ones.
struct Placement {
  // The kernel's ids of the NUMA nodes. Empty for a pod that is not pinned.
  std::vector<int> numa_nodes;
  // The ids of the disks that hold the pod's scratch folders.
  std::vector<std::string> disks;
  // The ids of the disks behind the volumes that carry the pod's bandwidth and IOPS.
  std::vector<std::string> volume_disks;
  // For a pod with berth.dev/near whose devices are not known yet, in place of `numa_nodes`. The
  // pod is charged on every one of these.
  std::vector<PossibleNumaNode> possible;
  // Only the node knows these, so an annotation never has them.
  std::vector<Grant> grants;

  // In how many pools of `kind` the pod holds slots. Report::PoolAt() finds those pools.
  std::size_t pool_count(Scope kind) const {
    return kind == Scope::kNuma ? numa_nodes.size() : disks.size();
  }
  bool operator==(const Placement&) const = default;
};

}  // namespace berth
