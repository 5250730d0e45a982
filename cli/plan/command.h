// The command `kubectl berth plan`, from its options to its output.
#pragma once

#include <string>

#include "cli/shared/command.h"

namespace berth::cli {

struct PlanOptions {
  std::string strategy;  // Empty to use the configuration's.
  bool preempt = false;
};

// Returns what goes to standard output. Errors are those of LoadSnapshot(), or mean bad input.
absl::StatusOr<std::string> RunPlan(const CommonOptions& common, const PlanOptions& options,
                                    Notes& notes);

}  // namespace berth::cli
