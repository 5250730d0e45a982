// The configuration file, which is also the chart's values.
#pragma once

#include <cstddef>
#include <string>

#include "core/model/config.h"
#include "core/status.h"

namespace berth::kube {

inline constexpr std::size_t kMaxConfigBytes = 1 << 20;

// Strict: an error names the key and says how to mend it. Empty text gives the defaults.
absl::StatusOr<Config> ParseConfig(std::string text);
// An empty path gives the defaults.
absl::StatusOr<Config> LoadConfig(const std::string& path);

}  // namespace berth::kube
