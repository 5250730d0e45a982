// Sets of CPU or NUMA node numbers, and the list format in which the kernel writes them.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "core/status.h"

namespace berth {

using IdSet = std::set<int>;

// Parses a list such as "0-15,32-47". Every number must be below 65536. Blank text gives the empty
// set.
absl::StatusOr<IdSet> ParseIdList(std::string_view text);
std::string FormatIdList(const IdSet& ids);

// The numbers that are in `ids` and not in `unwanted`, and those that are in both sets.
IdSet Without(IdSet ids, const IdSet& unwanted);
IdSet Common(IdSet ids, const IdSet& others);

}  // namespace berth
