// Decodes a map from resource names to quantities.
#pragma once

#include "core/units/quantity.h"
#include "support/json.h"

namespace berth::kube {

// For a Node's capacity or allocatable. An error names the resource. The names are kept for the
// life of the process, so do not use this for the resources of a pod.
absl::StatusOr<Amounts> DecodeResourceList(Json list, Rounding rounding);

}  // namespace berth::kube
