#pragma once

#include "core/units/quantity.h"
#include "support/json.h"

namespace berth::kube {

// A map of resource names to quantities, such as a container's requests. An error names the
// resource.
absl::StatusOr<Amounts> DecodeResourceList(Json list, Rounding rounding);

}  // namespace berth::kube
