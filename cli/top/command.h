// The command `kubectl berth top`, from its options to its output.
#pragma once

#include <string>

#include "cli/shared/command.h"

namespace berth::cli {

struct TopOptions {
  std::vector<std::string> nodes;  // Empty for all nodes.
  std::string selector;
  std::string sort_by = "name";
  std::string view;       // "nodes", "pools", or empty to choose by the number of nodes.
  bool terminal = false;  // Standard output is a terminal.
  bool colour = false;
};

// Returns what goes to standard output. Errors are those of LoadSnapshot(), or mean bad input.
absl::StatusOr<std::string> RunTop(const CommonOptions& common, const TopOptions& options,
                                   Notes& notes);

}  // namespace berth::cli
