// `berth-deviceplugin inspect`: prints the report that this machine would publish. It needs no
// cluster and changes nothing.
#pragma once

#include <string>
#include <vector>

#include "core/model/report.h"
#include "core/status.h"
#include "deviceplugin/host/paths.h"

namespace berth::plugin {

struct InspectOptions {
  std::string config;
  std::string node_name;
  HostPaths host;
  std::vector<std::string> labels;  // KEY=VALUE, to choose a profile by.
  std::string output = "text";      // Or json or yaml.
};

// Returns the text to print. It takes a second, in which it measures load.
absl::StatusOr<std::string> Inspect(const InspectOptions& options);

// Returns a table that shows how each pool's room follows from what was detected.
std::string ExplainReport(const std::string& name, const Report& report);

}  // namespace berth::plugin
