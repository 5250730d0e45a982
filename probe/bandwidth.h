// Measures how fast the CPUs of each NUMA node read the memory of each NUMA node.
#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "core/status.h"

namespace berth {

struct Bandwidth {
  int cpu_node = 0;
  int memory_node = 0;
  int threads = 0;
  int64_t bytes_per_second = 0;
};

// Returns one result for each pair of a CPU node and a memory node that this process may use. For
// each pair it allocates `bytes` on the memory node, and every allowed CPU of the CPU node reads
// its own part of them repeatedly for `duration`.
absl::StatusOr<std::vector<Bandwidth>> MeasureBandwidth(int64_t bytes,
                                                        std::chrono::milliseconds duration);

}  // namespace berth
