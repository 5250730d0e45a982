#pragma once

#include <string>
#include <vector>

namespace berth {

// Where on its node a pod is. A container that asks for fewer NUMA nodes or disks than its pod gets
// the first ones, so the order matters.
struct Placement {
  std::vector<int> numa_nodes;  // Empty for a pod that is not pinned.
  std::vector<std::string> disks;
  std::vector<std::string> volume_disks;  // The disks behind the pod's berth.dev/volumes.
  bool operator==(const Placement&) const = default;
};

}  // namespace berth
