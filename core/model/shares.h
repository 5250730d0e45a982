// How a pod's requests are divided over its NUMA nodes and disks. Both Place() and Node::Charge()
// use these functions, so what is checked is exactly what is charged.
#pragma once

#include "absl/container/inlined_vector.h"
#include "core/model/node.h"

namespace berth {

using Charges = absl::InlinedVector<Amounts::Entry, 6>;

// The part of the pod's requests that falls on each of its `count` NUMA nodes or scratch disks,
// without the slots. A pod that asks for 4 CPUs and two NUMA nodes puts 2 CPUs on each. If the pod
// names volumes, its bandwidth and IOPS are left out.
Charges PoolShare(const Node& node, const Demand& demand, Scope kind, std::size_t count);
// For a pod with exclusive cores: rounds the CPU in `share`, which is its PoolShare(), up to whole
// cores of the NUMA node at `index`, and adds those cores. With two threads a core, 3 CPUs become 4
// CPUs and 2 cores. If the NUMA node's CPU is overcommitted twofold they become 8 CPUs, which is
// what the other pods lose.
void RoundUpToCores(const Node& node, int index, Charges& share);
// What the pod adds to the NUMA node at `index` as one of its `count`, with `slots` slots there.
Charges NumaCharges(const Node& node, const Demand& demand, int index, std::size_t count,
                    Amount slots);
// The CPU that the pod takes from the whole node. With exclusive cores, that is all their threads.
Amount WholeNodeCpu(const Node& node, const Demand& demand, const Placement& placement);

// How much of a resource in NumaNode::kubelet the kubelet has to find for the pod.
inline Amount KubeletNeed(const Demand& demand, Resource resource) {
  const Amount request = demand.requests[resource];
  return resource.IsNative() ? std::min(demand.static_needs.amounts[resource], request) : request;
}

// What a pod with no scratch disk is charged on the default disk.
Charges DefaultDiskShare(const Node& node, const Demand& demand, bool has_volume_disks);
// The part of the pod's bandwidth and IOPS that falls on each of the `count` disks behind its
// volumes.
Charges VolumeShare(const Demand& demand, std::size_t count);
// Adds `slots` slots of `pool` to `charges`. On a disk, it also adds the configured `perSlot`
// amount of each resource that is not in `charges` yet.
void AddSlots(const Node& node, PoolRef pool, Amount slots, Charges& charges);

}  // namespace berth
