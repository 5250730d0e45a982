// Finds the mistakes in a file that the API server would reject, and that Berth's decoders would
// silently read as a smaller or a freer pod.
#pragma once

#include <initializer_list>

#include "support/json.h"

namespace berth::cli {

// Refuses a key of `object` that is one of `keys` but for its case or a final s.
absl::Status CheckSpelling(Json object, std::initializer_list<std::string_view> keys);

// Refuses a pod's spec that has no containers, a misspelt or misplaced key under `resources`, an
// amount that is not a quantity, or a scheduling rule of the wrong shape.
absl::Status CheckPodSpec(Json spec);

}  // namespace berth::cli
