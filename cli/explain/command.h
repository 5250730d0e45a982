// The command `kubectl berth explain`, from its options to its output.
#pragma once

#include <string>

#include "cli/shared/command.h"

namespace berth::cli {

struct ExplainOptions {
  std::string pod;  // A name, with or without a prefix such as "pod/".
};

// Returns what goes to standard output. Errors are those of LoadSnapshot(), or mean bad input.
absl::StatusOr<std::string> RunExplain(const CommonOptions& common, const ExplainOptions& options,
                                       Notes& notes);

}  // namespace berth::cli
