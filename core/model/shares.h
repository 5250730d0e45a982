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
// What a pod with no scratch disk is charged on the default disk.
Charges DefaultDiskShare(const Node& node, const Demand& demand, bool has_volume_disks);
// The part of the pod's bandwidth and IOPS that falls on each of the `count` disks behind its
// volumes.
Charges VolumeShare(const Demand& demand, std::size_t count);
// Adds `slots` slots of `pool` to `charges`. On a disk, it also adds the configured `perSlot`
// amount of each resource that is not in `charges` yet.
void AddSlots(const Node& node, PoolRef pool, Amount slots, Charges& charges);

}  // namespace berth
