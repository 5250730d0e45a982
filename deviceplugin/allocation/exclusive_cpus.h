// Decides which cores a pod with `berth.dev/cpu-policy: exclusive` has. The functions are pure.
#pragma once

#include "deviceplugin/state/snapshot.h"

namespace berth::plugin {

// How many CPUs the pod's request calls for on these NUMA nodes, in whole cores. It is 0 for a pod
// that shares its CPUs.
Amount ExclusiveCpusWanted(const Topology& topology, const Demand& demand,
                           const std::vector<int>& numa_nodes);

// Returns the CPUs that the pod should have on `numa_nodes`, where `held` are those that it has
// now. It shrinks with its request at any time. It grows only if `has_room`, and only by all that
// it lacks. Otherwise it keeps what it has there, which may be nothing.
IdSet ChooseExclusiveCpus(const Snapshot& snapshot, const kube::Pod& pod,
                          const std::vector<int>& numa_nodes, const IdSet& held, bool has_room);

}  // namespace berth::plugin
