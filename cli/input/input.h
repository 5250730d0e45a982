// The files that the command line names.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/status.h"

namespace berth::cli {

// "-" is standard input. A folder gives its .yaml, .yml and .json files in name order; anything
// else stands for itself.
absl::StatusOr<std::vector<std::string>> FilesAt(const std::string& path);

// ReadFile(), or standard input for "-".
absl::StatusOr<std::string> ReadInput(const std::string& path, std::size_t max_bytes);

// For messages.
inline std::string InputName(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

}  // namespace berth::cli
