// Decodes what a ResourceQuota allows of bandwidth and IOPS. See core/model/rate_quota.h.
#pragma once

#include "core/units/resource.h"
#include "support/json.h"

namespace berth::kube {

inline constexpr std::string_view kQuotasPath = "/api/v1/resourcequotas";

// The result is empty for a quota that limits neither, and for one that has scopes.
Amounts DecodeRateQuota(Json object);

}  // namespace berth::kube
