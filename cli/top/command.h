// The command `kubectl berth top`, from its options to its output.
#pragma once

#include <string>

#include "cli/shared/command.h"

namespace berth::cli {

struct TopOptions {
  // The names of nodes, each with or without "node/". Or "pods", followed by the names of pods.
  std::vector<std::string> words;
  std::string selector;
  std::string sort_by = "name";
  std::string view;       // "nodes", "pools", or empty to choose by the number of nodes.
  bool terminal = false;  // Standard output is a terminal.
  bool colour = false;

  // The options of `top pods`.
  std::string pod_option;  // The name of one that was given, or empty.
  std::string node;
  std::string disk;
  std::optional<int> numa;
  bool all_namespaces = false;
  std::string window = "3s";
};

// Returns what goes to standard output. Errors are those of LoadSnapshot(), or mean bad input.
absl::StatusOr<std::string> RunTop(const CommonOptions& common, const TopOptions& options,
                                   Notes& notes);

}  // namespace berth::cli
