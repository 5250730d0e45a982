// What the kubelet gives out apart from Berth's slots: other plugins' devices, and CPUs and memory
// under its static managers. The functions are pure.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "deviceplugin/host/topology.h"

namespace berth::plugin {

// Which of the kubelet's static managers are on. Either of them writes the pods' cpusets itself, so
// Berth must not.
struct StaticManagers {
  bool cpu = false;
  bool memory = false;
};

// Either all that the kubelet has to give, or what one pod has been given.
struct KubeletResources {
  struct Memory {
    Resource resource;  // Memory or huge pages.
    Amount bytes = 0;
    IdSet numa_nodes;

    bool operator==(const Memory&) const = default;
  };

  IdSet cpus;
  std::vector<Memory> memory;
  // The NUMA nodes of each device, by resource and id. They are empty if its plugin gives none.
  std::map<Resource, std::map<std::string, IdSet>> devices;

  StaticManagers managers() const { return {!cpus.empty(), !memory.empty()}; }
  bool operator==(const KubeletResources&) const = default;
};

using HeldResources = std::map<std::string, KubeletResources>;  // By Pod::kubelet_uid.

// Counts the resources on each NUMA node. A device counts on the first of its NUMA nodes that has
// CPUs. One with no topology is left out, unless the machine has only one NUMA node.
std::vector<Grant> CountByNumaNode(const KubeletResources& resources, const Topology& topology);

// The ids of the NUMA nodes on which `held` has devices of `resource`.
std::vector<int> NumaNodesOfDevices(const KubeletResources& held, Resource resource,
                                    const Topology& topology);

// Fills in NumaNode::kubelet for each NUMA node of `report`.
void DescribeKubeletSupplies(KubeletResources allocatable, const HeldResources& held,
                             const Topology& topology, Report& report);

}  // namespace berth::plugin
