// The machine's CPUs, memory and NUMA nodes.
#pragma once

#include <vector>

#include "core/model/config.h"
#include "deviceplugin/host/paths.h"

namespace berth::plugin {

struct Topology {
  struct Numa {
    int id = 0;
    IdSet cpus;  // Online, and in no other NUMA node.
    Amount memory = 0;
    std::vector<int> distances;  // In the order of `numa`; may be empty.
    IdSet memory_nodes;          // Where its pods' pages go: itself, unless it has no memory.
  };
  std::vector<Numa> numa;  // Only those with CPUs.
  IdSet cpus;
  Amount memory = 0;
  std::vector<Condition> conditions;

  const Numa* Find(int id) const;
};

// Takes tens of milliseconds on a large machine. `stated`, if not empty, replaces the firmware's
// NUMA nodes. With another root it sets an environment variable, so no other thread may be running.
absl::StatusOr<Topology> ReadTopology(const HostPaths& host,
                                      const std::vector<StatedNumaNode>& stated);

// Where the kernel keeps a NUMA node's files.
std::string NumaFolder(const HostPaths& host, int id);

}  // namespace berth::plugin
