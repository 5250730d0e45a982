#include "deviceplugin/state/kubelet_resources.h"

#include <algorithm>

namespace berth::plugin {
namespace {

const Topology::Numa* NumaNodeOfDevice(const IdSet& stated, const Topology& topology) {
  if (topology.numa.size() == 1) return &topology.numa.front();
  const auto found = std::ranges::find_if(
      topology.numa, [&](const Topology::Numa& numa) { return stated.contains(numa.id); });
  return found == topology.numa.end() ? nullptr : &*found;
}

}  // namespace

std::vector<Grant> CountByNumaNode(const KubeletResources& resources, const Topology& topology) {
  std::map<int, Amounts> counts;
  for (const Topology::Numa& numa : topology.numa) {
    if (const Amount cpus = std::ssize(Common(resources.cpus, numa.cpus)))
      counts[numa.id].Add(kCpu, 1000 * cpus);
  }
  for (const auto& [resource, bytes, numa_nodes] : resources.memory) {
    for (const int id : numa_nodes) counts[id].Add(resource, Share(bytes, std::ssize(numa_nodes)));
  }
  for (const auto& [resource, devices] : resources.devices) {
    for (const auto& [id, stated] : devices) {
      if (const Topology::Numa* numa = NumaNodeOfDevice(stated, topology))
        counts[numa->id].Add(resource, 1);
    }
  }
  std::vector<Grant> grants;
  for (const auto& [id, amounts] : counts) {
    for (const auto& [resource, amount] : amounts) grants.push_back({id, resource, amount});
  }
  return grants;
}

std::vector<int> NumaNodesOfDevices(const KubeletResources& held, Resource resource,
                                    const Topology& topology) {
  std::vector<int> ids;
  for (const Grant& grant : CountByNumaNode(held, topology)) {
    if (grant.resource == resource) ids.push_back(grant.numa_node);
  }
  return ids;
}

void DescribeKubeletSupplies(KubeletResources allocatable, const HeldResources& held,
                             const Topology& topology, Report& report) {
  std::map<int, Amounts> totals;
  std::map<int, Amounts> taken;
  for (const auto& [uid, resources] : held) {
    // A device that has turned unhealthy is no longer allocatable, and its pod still has it.
    for (const auto& [resource, devices] : resources.devices)
      allocatable.devices[resource].insert(devices.begin(), devices.end());
    for (const Grant& grant : CountByNumaNode(resources, topology))
      taken[grant.numa_node].Add(grant.resource, grant.amount);
  }
  for (const Grant& grant : CountByNumaNode(allocatable, topology))
    totals[grant.numa_node].Add(grant.resource, grant.amount);
  for (NumaNode& numa : report.numa_nodes) {
    // The kubelet may have reserved all of a NUMA node for the system.
    if (allocatable.managers().cpu) totals[numa.id].Add(kCpu, 0);
    if (allocatable.managers().memory) totals[numa.id].Add(kMemory, 0);
    for (const auto& [resource, total] : totals[numa.id])
      numa.kubelet.push_back({resource, total, Excess(total, taken[numa.id][resource])});
  }
}

}  // namespace berth::plugin
