// `inspect`: the report that this node would publish. Needs no cluster and changes nothing.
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

// Takes a second, to measure rates.
absl::StatusOr<std::string> Inspect(const InspectOptions& options);

// Each figure with its derivation, as a table.
std::string ExplainReport(const std::string& name, const Report& report);

}  // namespace berth::plugin
