// Small readers for /sys, /proc and cgroup folders.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/units/amount.h"
#include "support/files.h"

namespace berth::plugin {

bool Exists(const std::string& path);

// Returns a small file's text without surrounding white space, or "" if it cannot be read. Use it
// only for files that may be absent.
std::string ReadAttribute(const std::string& path);
absl::StatusOr<Amount> ReadNumber(const std::string& path);

// Returns the sorted names of everything in `folder` but regular files and hidden entries. The
// list is empty if the folder cannot be read.
std::vector<std::string> Subfolders(const std::string& folder);

// Reads a file and passes its text to `parse`. Any error names the path.
template <typename Parse>
auto ParseFile(const std::string& path, Parse parse) -> decltype(parse(std::string_view())) {
  BERTH_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  return Within(path, parse(text));
}

}  // namespace berth::plugin
