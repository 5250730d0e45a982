// The command `kubectl berth calibrate`. It runs the plugin's own `calibrate` in a pod on the node,
// and deletes that pod again.
#pragma once

#include <functional>

#include "cli/calibrate/pod.h"
#include "cli/shared/command.h"

namespace berth::cli {

// Returns the lines to put in a profile. It tells `progress` what it is waiting for. The error is
// absl::Unavailable if the cluster or the measurement failed; any other error means bad input.
absl::StatusOr<std::string> RunCalibrate(const CommonOptions& common, CalibrateOptions options,
                                         const std::function<void(const std::string&)>& progress,
                                         Notes& notes);

}  // namespace berth::cli
