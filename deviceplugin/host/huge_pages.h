#pragma once

#include <map>

#include "core/units/resource.h"
#include "deviceplugin/host/topology.h"

namespace berth::plugin {

// Bytes set aside as huge pages, by resource ("hugepages-2Mi"). Sizes with none are left out.
struct HugePages {
  Amounts total;
  Amounts used;

  Amount Sum() const;
};

struct MachineHugePages {
  HugePages whole;
  std::map<int, HugePages> by_numa_node;
};

MachineHugePages ReadHugePages(const HostPaths& host, const Topology& topology);

}  // namespace berth::plugin
