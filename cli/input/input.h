// Finds and reads the files that are named on the command line.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/status.h"

namespace berth::cli {

// If `path` is a folder, returns its .yaml, .yml and .json files in the order of their names. Any
// other path is returned as it is, including "-" for standard input.
absl::StatusOr<std::vector<std::string>> FilesAt(const std::string& path);

// Reads a file, or standard input if `path` is "-". More than `max_bytes` is an error.
absl::StatusOr<std::string> ReadInput(const std::string& path, std::size_t max_bytes);

// What to call `path` in a message.
inline std::string InputName(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

}  // namespace berth::cli
