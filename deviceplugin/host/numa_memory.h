// Relates the memory of the kernel's NUMA nodes to those of the topology, which a profile may
// state.
#pragma once

#include "deviceplugin/host/kernel_text.h"
#include "deviceplugin/host/topology.h"

namespace berth::plugin {

// The kernel's NUMA node that holds this one's memory. It differs for a stated NUMA node that the
// kernel does not have.
int HomeOf(const Topology& topology, int id);

// Returns the part of its home's entry in `by_home` that falls on `numa`. NUMA nodes with one home
// share its use by their sizes.
Amount ShareOfHome(const Topology& topology, const Topology::Numa& numa, const ByNumaNode& by_home);

}  // namespace berth::plugin
