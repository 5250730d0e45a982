// Gives an assignment to each pod that was admitted without the plugin knowing it: before a restart
// that lost the state file, before the plugin was installed, or unidentified.
#pragma once

#include "deviceplugin/kubelet/kubelet.h"
#include "deviceplugin/node_state.h"

namespace berth::plugin {

// Whether some running pod asks for slots and has no assignment.
bool HasUnassignedPods(const Snapshot& snapshot);

// Takes the kubelet's word for who holds which ids. A running pod with none is placed as if it had
// just come.
void Adopt(const std::vector<ListedPod>& listing, Snapshot& snapshot);

}  // namespace berth::plugin
