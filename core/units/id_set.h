#pragma once

#include <set>
#include <string>
#include <string_view>

#include "core/status.h"

namespace berth {

// CPU or NUMA node numbers.
using IdSet = std::set<int>;

// The kernel's list format, "0-15,32-47". Ids are below 65536; blank text is the empty set.
absl::StatusOr<IdSet> ParseIdList(std::string_view text);
std::string FormatIdList(const IdSet& ids);

}  // namespace berth
