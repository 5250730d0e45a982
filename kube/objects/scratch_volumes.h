// Turns the emptyDir volumes that berth.dev/scratch-volumes names into scratch folders.
//
// A device plugin can add mounts to a container, but cannot supply a volume. So each mount of such
// a volume is taken out of the spec and recorded in berth.dev/scratch-mounts, and its container
// asks for berth.dev/disk. The volume itself stays in the spec, unused. A sidecar that a later
// webhook injects can then still mount it, and is converted when the API server calls again.
#pragma once

#include "kube/objects/pod_changes.h"

namespace berth::kube {

inline constexpr std::size_t kMostScratchVolumes = 64;

// Adds to `changes`, or returns what is wrong with the pod and how to mend it. A pod that
// has been converted already needs no change. A pure function.
absl::Status ReplaceScratchVolumes(Json pod, PodChanges& changes);

}  // namespace berth::kube
