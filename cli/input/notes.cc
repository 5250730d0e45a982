#include "cli/input/notes.h"

#include <fmt/format.h>

namespace berth::cli {

std::string NameSome(const std::vector<std::string>& names) {
  constexpr std::size_t kShown = 3;
  if (names.size() <= kShown) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(names.begin(), names.begin() + kShown, ", "),
                     names.size() - kShown);
}

void NoteAll(const std::vector<std::string>& names, std::string_view what, Notes& notes) {
  if (!names.empty()) notes.push_back(fmt::format("{}: {}", what, NameSome(names)));
}

}  // namespace berth::cli
