// The JSON in which a plugin serves its pods' usage to `kubectl berth`.
#pragma once

#include <string>

#include "core/model/pod_usage.h"
#include "support/json.h"

namespace berth::kube {

// The route on the plugin's status server.
inline constexpr std::string_view kUsageRoute = "/pods";

std::string EncodeNodeUsage(const NodeUsage& node);
// Ignores unknown fields, so that an older `kubectl berth` can ask a newer plugin.
absl::StatusOr<NodeUsage> DecodeNodeUsage(Json object);

}  // namespace berth::kube
