// Reads how many pods a workload's controller wants.
#pragma once

#include <cstdint>
#include <string_view>

#include "support/json.h"

namespace berth::kube {

// `kind` is Job, or a kind that has spec.replicas. For a Job, this is how many pods it runs at once
// from now on.
std::int64_t WantedPods(std::string_view kind, Json workload);

}  // namespace berth::kube
