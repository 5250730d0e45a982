// Reads the machine's CPUs, memory and NUMA nodes, with hwloc.
#pragma once

#include <vector>

#include "core/model/config.h"
#include "core/placement/core_choice.h"
#include "deviceplugin/host/paths.h"

namespace berth::plugin {

struct Topology {
  struct Numa {
    int id = 0;
    IdSet cpus;  // Its online CPUs. No CPU is in two NUMA nodes.
    Amount memory = 0;
    std::vector<int> distances;  // To each entry of `numa`, in that order. May be empty.
    // Where the memory of pods that are pinned here goes: this NUMA node, unless it has none.
    IdSet memory_nodes;
    // The cores that a pod can have to itself. They lie wholly in this NUMA node, and have equally
    // many threads: where cores differ, these are the ones with most.
    std::vector<Core> cores;

    int threads_per_core() const {
      return cores.empty() ? 1 : static_cast<int>(cores.front().cpus.size());
    }
    // How many of `cores` may be given away, so that some CPU stays shared.
    Amount cores_on_offer() const {
      return std::ssize(cores) - (cores.size() * threads_per_core() == cpus.size() ? 1 : 0);
    }
    bool operator==(const Numa&) const = default;
  };
  std::vector<Numa> numa;  // Only the NUMA nodes that have CPUs.
  IdSet cpus;
  Amount memory = 0;
  std::vector<Condition> conditions;

  const Numa* Find(int id) const;
  bool operator==(const Topology&) const = default;
};

// Takes tens of milliseconds on a large machine. `stated`, if not empty, replaces the firmware's
// NUMA nodes. With a `host.root` it sets an environment variable, so no other thread may read the
// environment meanwhile.
absl::StatusOr<Topology> ReadTopology(const HostPaths& host,
                                      const std::vector<StatedNumaNode>& stated);

// Returns the folder in /sys that has a NUMA node's files.
std::string NumaFolder(const HostPaths& host, int id);

}  // namespace berth::plugin
