// What Berth puts on the Node's status, so that quotas and preemption count it.
#pragma once

#include <set>

#include "deviceplugin/node_state.h"

namespace berth::plugin {

// The least that the Node's capacity of `resource` may be. The kubelet fails a pod that no longer
// fits when it admits it, and admits every pod again when it restarts. A pod that has only been
// bound can keep a capacity from shrinking, but never raises one.
Amount CapacityFloor(const Snapshot& snapshot, const std::vector<PodPtr>& live, Resource resource);

// Bandwidth, IOPS, space and declared types, over all pools and whatever their load or health.
// `owned` are the resources that the plugin has set before: they stay while pods hold them.
Amounts WantedCapacities(const Snapshot& snapshot, const std::set<Resource>& owned);

// The merge patch that makes the Node agree, and removes what is `owned` and no longer wanted;
// empty if it agrees already.
std::string CapacityPatch(const kube::NodeObject& node, const Amounts& wanted,
                          const std::set<Resource>& owned);

}  // namespace berth::plugin
