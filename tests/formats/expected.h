// What the stored samples of each release must read as. README.md in this folder describes the
// samples. The values are written out here, so that a reader that drops or misreads a field fails.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/model/config.h"
#include "kube/objects/node_berth.h"

namespace berth {

struct ExpectedSamples {
  kube::NodeBerth node_berth;  // nodeberth.json
  // The proposed placement of each pod in pods.json, by the pod's name. A pod that was bound
  // without the extender has none.
  std::map<std::string, std::optional<Placement>> proposed_placements;
  Config config;  // config.yaml
};

ExpectedSamples SamplesOf6c431dc();

}  // namespace berth
