#include "deviceplugin/host/numa_memory.h"

#include <cmath>

namespace berth::plugin {

int HomeOf(const Topology& topology, int id) {
  const Topology::Numa* numa = topology.Find(id);
  const bool own = numa == nullptr || numa->memory == 0 || numa->memory_nodes.empty() ||
                   numa->memory_nodes.contains(id);
  return own ? id : *numa->memory_nodes.begin();
}

Amount ShareOfHome(const Topology& topology, const Topology::Numa& numa,
                   const ByNumaNode& by_home) {
  const int home = HomeOf(topology, numa.id);
  const auto used = by_home.find(home);
  if (used == by_home.end()) return 0;
  Amount size = 0;
  for (const Topology::Numa& other : topology.numa) {
    if (HomeOf(topology, other.id) == home) size = SaturatingAdd(size, other.memory);
  }
  if (size == numa.memory) return used->second;
  return std::llround(static_cast<double>(used->second) * static_cast<double>(numa.memory) /
                      static_cast<double>(size));
}

}  // namespace berth::plugin
