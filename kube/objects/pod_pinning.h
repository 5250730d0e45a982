// Reads the annotations that say where a pod's CPUs and memory are to be.
#pragma once

#include "core/model/demand.h"
#include "support/json.h"

namespace berth::kube {

// Adds them to `demand`, which DemandOf() has made from `resources`. It sets `demand.problem` if
// they are invalid, or contradict each other or the pod's requests.
void ReadPinning(Json annotations, const PodResources& resources, Demand& demand);

}  // namespace berth::kube
