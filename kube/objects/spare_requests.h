// Turns the CPU and memory requests of a pod with the label berth.dev/spare into spare ones.
#pragma once

#include "kube/objects/pod_changes.h"

namespace berth::kube {

bool HasSpareLabel(Json pod);

// Adds to `changes`, or returns what is wrong with the pod and how to mend it. A pod without the
// label, or one that has been converted already, needs no change. A pure function.
absl::Status ConvertToSpare(Json pod, PodChanges& changes);

}  // namespace berth::kube
