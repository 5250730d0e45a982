// Decodes the fields that Berth uses of a PodDisruptionBudget.
#pragma once

#include <optional>

#include "core/model/pod_traits.h"
#include "support/json.h"

namespace berth::kube {

inline constexpr std::string_view kBudgetsPath = "/apis/policy/v1/poddisruptionbudgets";

// Returns nothing for a budget without a selector, which protects no pod.
std::optional<DisruptionBudget> DecodeDisruptionBudget(Json object);

}  // namespace berth::kube
