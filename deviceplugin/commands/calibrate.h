// `berth-deviceplugin calibrate`: measures the bandwidth and IOPS that a disk can sustain.
#pragma once

#include <functional>
#include <string>

#include "core/status.h"

namespace berth::plugin {

struct CalibrateOptions {
  std::string path;
  std::string size = "256Mi";  // The size of the test file.
  double seconds = 10;         // For all four runs together.
  std::string host_path;       // If set, `path` is a container's mount of this folder of the host.
};

// Writes and reads one file under the path, bypassing the page cache: in sequence for bandwidth,
// then at random for IOPS. The file has no name, so nothing is left however the program ends.
// Returns the lines for a profile, with the lower of the read and the write figures.
absl::StatusOr<std::string> Calibrate(const CalibrateOptions& options,
                                      const std::function<void(const std::string&)>& progress);

}  // namespace berth::plugin
