// Where this process runs and where its memory is, as the kernel tells it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/units/id_set.h"

namespace berth {

struct Location {
  // Read before any library or constructor of this program has run.
  IdSet cpus_at_start;
  IdSet cpus;
  IdSet memory_nodes;
  // By NUMA node. Empty on a kernel built without NUMA.
  std::map<int, int64_t> anonymous_bytes;
};

Location FindLocation();

// Writes to `bytes` of new memory, an equal part from each allowed CPU, and never frees it. A
// process that may leave its NUMA node therefore does. False if the kernel gives no memory.
bool TouchMemory(int64_t bytes, bool huge_pages);

// What contradicts BERTH_CPUS, BERTH_NUMA_NODES or BERTH_DISKS; empty if nothing does.
std::vector<std::string> CheckPromises(const Location& location);

}  // namespace berth
