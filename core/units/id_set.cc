#include "core/units/id_set.h"

#include <fmt/core.h>

#include "core/text.h"

namespace berth {

absl::StatusOr<IdSet> ParseIdList(std::string_view text) {
  constexpr std::int64_t kIdLimit = 65536;
  IdSet ids;
  std::int64_t listed = 0;
  for (const std::string_view range : Split(text, ",")) {
    const std::size_t dash = range.find('-');
    const auto first = ParseInteger(range.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : ParseInteger(range.substr(dash + 1));
    if (!first || !last || *last < *first || *last >= kIdLimit ||
        (listed += *last - *first + 1) > kIdLimit) {
      return Invalid(Quoted(text) + " is not a list such as 0-15,32-47 of ids below 65536");
    }
    for (auto id = *first; id <= *last; ++id) ids.insert(ids.end(), static_cast<int>(id));
  }
  return ids;
}

std::string FormatIdList(const IdSet& ids) {
  std::vector<std::string> ranges;
  for (auto at = ids.begin(); at != ids.end();) {
    const int first = *at;
    int last = first;
    while (++at != ids.end() && *at == last + 1) ++last;
    ranges.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  return Join(ranges, ",");
}

IdSet Without(IdSet ids, const IdSet& unwanted) {
  std::erase_if(ids, [&](int id) { return unwanted.contains(id); });
  return ids;
}

IdSet Common(IdSet ids, const IdSet& others) {
  std::erase_if(ids, [&](int id) { return !others.contains(id); });
  return ids;
}

}  // namespace berth
