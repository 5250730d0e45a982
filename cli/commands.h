// The three commands, from their options to their output.
#pragma once

#include <string>
#include <vector>

#include "cli/input/inventory.h"

namespace berth::cli {

struct Options {
  std::vector<std::string> files;
  bool live = false;  // Read the cluster, and then the files.
  std::vector<std::string> kubectl_flags;
  std::string ns;
  std::string config;
  std::string output = "text";

  std::string strategy;  // Empty for the configuration's.

  std::vector<std::string> nodes;
  std::string selector;
  std::string sort_by = "name";
  std::string view;  // Empty to choose by the number of nodes.
  bool terminal = false;
  bool colour = false;

  std::string pod;
};

// Each returns what goes to standard output. An error is absl::Unavailable if kubectl failed.
absl::StatusOr<std::string> RunPlan(const Options& options, Notes& notes);
absl::StatusOr<std::string> RunTop(const Options& options, Notes& notes);
absl::StatusOr<std::string> RunExplain(const Options& options, Notes& notes);

}  // namespace berth::cli
