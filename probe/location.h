// Asks the kernel on which CPUs this process runs and on which NUMA nodes its memory is. The probe
// uses this to show, from inside a pod, that the pod is pinned.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/units/id_set.h"

namespace berth {

struct Location {
  // The CPUs that the process was allowed before any of its libraries or constructors ran. They
  // show whether it was pinned from its very start.
  IdSet cpus_at_start;
  IdSet cpus;
  IdSet memory_nodes;
  // The process's anonymous memory on each NUMA node. Empty on a kernel that was built without
  // NUMA.
  std::map<int, int64_t> anonymous_bytes;
};

Location FindLocation();

// Allocates `bytes` of memory, writes an equal part of it from each allowed CPU, and never frees
// it. If the process is not pinned, its memory therefore ends up on several NUMA nodes. Returns
// false if the kernel refuses the memory.
bool TouchMemory(int64_t bytes, bool huge_pages);

// Compares `location` with the variables BERTH_CPUS, BERTH_NUMA_NODES and BERTH_DISKS. Returns one
// sentence for each contradiction.
std::vector<std::string> CheckPromises(const Location& location);

}  // namespace berth
