#include "cli/input/input.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "support/files.h"

namespace berth::cli {

absl::StatusOr<std::vector<std::string>> FilesAt(const std::string& path) {
  std::error_code error;
  if (path == "-" || !std::filesystem::is_directory(path, error)) return std::vector{path};
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
    const auto extension = entry.path().extension();
    if (extension == ".yaml" || extension == ".yml" || extension == ".json") {
      files.push_back(entry.path());
    }
  }
  if (error) return Invalid(fmt::format("read {}: {}", path, error.message()));
  if (files.empty()) return Invalid(path + " has no .yaml, .yml or .json file");
  std::sort(files.begin(), files.end());
  return files;
}

absl::StatusOr<std::string> ReadInput(const std::string& path, std::size_t max_bytes) {
  if (path != "-") return ReadFile(path, max_bytes);
  // Not by way of /dev/stdin, which cannot be opened where it is a socket or another user's pipe.
  std::string text;
  char buffer[65536];
  while (const std::size_t count = std::fread(buffer, 1, sizeof buffer, stdin)) {
    if (text.append(buffer, count).size() > max_bytes) {
      return Invalid(
          fmt::format("standard input is larger than the limit of {} KiB", max_bytes >> 10));
    }
  }
  if (std::ferror(stdin) != 0) return SystemError("read standard input");
  return text;
}

}  // namespace berth::cli
