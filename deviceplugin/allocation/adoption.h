// Works out assignments for pods that are running without one. That happens when assignments.json
// was lost, when a pod is older than the plugin, and when a pod was admitted unidentified.
#pragma once

#include "deviceplugin/kubelet/pod_resources.h"
#include "deviceplugin/state/snapshot.h"

namespace berth::plugin {

// Whether some admitted pod asks for slots and has no assignment.
bool HasUnassignedPods(const Snapshot& snapshot);

// Returns an assignment for each admitted pod in `listing` that asks for slots, with the ids that
// the kubelet lists for it. A pod that has no ids is placed as if it had just arrived. Pass the
// result to AssignmentStore::Adopt(). A pure function.
Assignments AssignmentsFromKubelet(const std::vector<ListedPod>& listing, const Snapshot& snapshot);

}  // namespace berth::plugin
