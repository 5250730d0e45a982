// Things that the user should know besides the answer.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace berth::cli {

// Each is printed as one line on standard error.
using Notes = std::vector<std::string>;

// Lists the first three names and counts the rest, as in "a, b, c and 7 more".
std::string NameSome(const std::vector<std::string>& names);

// Adds the note "WHAT: a, b, c and 7 more", unless there are no names.
void NoteAll(const std::vector<std::string>& names, std::string_view what, Notes& notes);

}  // namespace berth::cli
