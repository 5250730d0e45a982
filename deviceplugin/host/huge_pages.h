// Reads how many huge pages the machine and each NUMA node have, and how many are in use.
#pragma once

#include <map>

#include "core/units/resource.h"
#include "deviceplugin/host/topology.h"

namespace berth::plugin {

// The amounts are bytes, by resource name, such as "hugepages-2Mi". A page size of which there are
// none is left out.
struct HugePages {
  Amounts total;
  Amounts used;

  // The bytes that are set aside for all page sizes together.
  Amount Sum() const;
};

struct MachineHugePages {
  HugePages whole;
  std::map<int, HugePages> by_numa_node;
};

MachineHugePages ReadHugePages(const HostPaths& host, const Topology& topology);

}  // namespace berth::plugin
