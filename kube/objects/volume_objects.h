// The fields of PersistentVolumes and their claims that Berth uses.
#pragma once

#include <optional>
#include <string>

#include "core/model/volumes.h"
#include "kube/objects/node_selector.h"
#include "support/json.h"

namespace berth::kube {

struct LocalVolume {
  Volume volume;
  std::string path;
  NodeSelector affinity;  // With no terms, it is on every node.
  bool operator==(const LocalVolume&) const = default;
};

// None unless it is a `local` or `hostPath` volume.
std::optional<LocalVolume> DecodeLocalVolume(Json object);
Claim DecodeClaim(Json object);

}  // namespace berth::kube
