// Works out the capacities that Berth puts in the Node's status, where quotas and the scheduler's
// preemption count them. All three functions are pure.
#pragma once

#include <set>

#include "deviceplugin/state/snapshot.h"

namespace berth::plugin {

// Returns the least that the Node's capacity of `resource` may be. The kubelet fails a pod that no
// longer fits when it admits it, and admits every pod again when it restarts. A pod that has only
// been bound can keep a capacity from shrinking, but never raises one.
Amount CapacityFloor(const Snapshot& snapshot, const std::vector<PodPtr>& live, Resource resource);

// Returns the node's totals of bandwidth, IOPS, space, spare resources and declared types, whatever
// the load or health of its pools. `owned` are the resources that the plugin has set before. One of
// those that has left the configuration stays for as long as pods hold it.
Amounts WantedCapacities(const Snapshot& snapshot, const std::set<Resource>& owned);

// Returns the merge patch that sets the `wanted` capacities, and removes those that are `owned` and
// not wanted. It is empty if the Node needs no change.
std::string CapacityPatch(const kube::NodeObject& node, const Amounts& wanted,
                          const std::set<Resource>& owned);

}  // namespace berth::plugin
