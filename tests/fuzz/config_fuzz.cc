// The configuration file, and the YAML reader under it.
#include "kube/config/config_file.h"
#include "tests/fuzz/fuzz.h"

namespace berth {

void Fuzz(const std::string& input) {
  const auto config = kube::ParseConfig(input);
  if (!config.ok()) return Require(!config.status().message().empty(), "an error has a cause");
  Require(config->sample_interval.count() > 0, "the sampling interval is positive");
  Require(config->stale_after > config->heartbeat, "a report outlives its heartbeat");
  for (const ResourceType& type : config->policy.types) {
    Require(type.min <= type.max, "some request of each type is allowed");
  }
}

}  // namespace berth
