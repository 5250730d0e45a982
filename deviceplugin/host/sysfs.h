// Small readers for /sys, /proc and cgroup folders.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/units/amount.h"
#include "support/files.h"

namespace berth::plugin {

bool Exists(const std::string& path);

// A one-line file without its blanks; empty where it cannot be read. For what is optional.
std::string ReadAttribute(const std::string& path);
absl::StatusOr<Amount> ReadNumber(const std::string& path);

// The folders in `folder`, and links to anything, in order. None where it cannot be read.
std::vector<std::string> Subfolders(const std::string& folder);

// parse(the file's text), with the path in any error.
template <typename Parse>
auto ParseFile(const std::string& path, Parse parse) -> decltype(parse(std::string_view())) {
  BERTH_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  return Within(path, parse(text));
}

}  // namespace berth::plugin
