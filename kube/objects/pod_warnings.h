// Finds the things in a pod's spec that Berth accepts, but that probably do not do what their
// author meant. DecodePod() stores them in Pod::warnings; nothing else needs to call this.
#pragma once

#include <vector>

#include "kube/objects/pod.h"

namespace berth::kube {

// `object` is the Pod, and `resources` are its containers as DecodePod() has read them. However
// large the pod is, there are at most five warnings, each of a few hundred bytes.
std::vector<Pod::Warning> FindPodWarnings(Json object, const PodResources& resources);

}  // namespace berth::kube
