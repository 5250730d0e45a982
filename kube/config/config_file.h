// Reads Berth's configuration file. The Helm chart's values file has the same format, and can be
// given as it is.
#pragma once

#include <cstddef>
#include <string>

#include "core/model/config.h"
#include "core/status.h"

namespace berth::kube {

inline constexpr std::size_t kMaxConfigBytes = 1 << 20;

// Parses YAML or JSON. An unknown key or an invalid value is an error that names the key and says
// how to mend it. Empty text gives the defaults.
absl::StatusOr<Config> ParseConfig(std::string text);
// Reads and parses the file at `path`. An empty path gives the defaults.
absl::StatusOr<Config> LoadConfig(const std::string& path);

}  // namespace berth::kube
