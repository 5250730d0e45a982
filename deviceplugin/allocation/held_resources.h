// Finds out which devices, CPUs and memory the kubelet has given to each pod.
#pragma once

#include "deviceplugin/kubelet/pod_resources.h"
#include "deviceplugin/state/node_state.h"

namespace berth::plugin {

// Asks the kubelet about the admitted pods that may hold some of `allocatable`, if one of them is
// not in the snapshot's `held` yet, or if `again` is set. It asks nothing on a node with no such
// pod.
absl::Status ListHeldResources(PodResourcesApi& kubelet, const KubeletResources& allocatable,
                               const Snapshot& snapshot, bool again, NodeState& state);

// The same for one pod with berth.dev/near that the kubelet is admitting or starting. The kubelet
// allocates a container's resources in a random order, so the pod may not have its devices yet.
// Nothing is recorded then, unless the pod is `admitted`.
absl::Status ListDevicesOf(PodResourcesApi& kubelet, const kube::Pod& pod, bool admitted,
                           NodeState& state);

}  // namespace berth::plugin
