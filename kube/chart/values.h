// Reads a configuration, and refuses it if the Helm chart would. The daemons do not use this: a
// configuration that has started them once must go on doing so.
#pragma once

#include <string>

#include "core/model/config.h"
#include "core/status.h"

namespace berth::kube {

// Like ParseConfig() and LoadConfig(), with the checks of the chart's schema and templates added.
absl::StatusOr<Config> ParseChartValues(const std::string& text);
absl::StatusOr<Config> LoadChartValues(const std::string& path);

}  // namespace berth::kube
