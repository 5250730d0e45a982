// How a pod's requests divide over its NUMA nodes and disks. Placing and charging both use these,
// so what is checked is what is charged.
#pragma once

#include "absl/container/inlined_vector.h"
#include "core/model/node.h"

namespace berth {

using Charges = absl::InlinedVector<Amounts::Entry, 6>;

// On each of `count` NUMA nodes, slots aside.
Charges NumaShare(const Node& node, const Demand& demand, std::size_t count);
// On each of `count` scratch disks, or on the default disk, slots aside.
Charges DiskShare(const Node& node, const Demand& demand, std::size_t count);
// On each of `count` disks behind the pod's volumes.
Charges VolumeShare(const Demand& demand, std::size_t count);
// Adds `slots` slots on `disk`, and the disk's default charges for what the pod did not ask for.
void AddDiskSlots(const Node& node, int disk, Amount slots, Charges& charges);

}  // namespace berth
