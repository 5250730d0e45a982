// What the webhook changes in a new pod.
#pragma once

#include "core/units/resource.h"
#include "kube/objects/json_patch.h"

namespace berth::kube {

// One container of a pod's spec. It points into the pod's document.
struct SpecContainer {
  Json object;
  std::string pointer;  // Such as "/spec/containers/0".
  bool lasts = true;    // It is an app container or a sidecar.
};
// The app containers come first.
std::vector<SpecContainer> SpecContainers(Json spec);

struct PodChanges {
  JsonPatch patch;
  std::vector<std::string> warnings;  // kubectl prints these to whoever creates the pod.

  // Makes the container ask for these amounts of extended resources.
  void Request(const SpecContainer& container, const Amounts& amounts);
};

}  // namespace berth::kube
