// Decodes the fields that Berth uses of PersistentVolumes and PersistentVolumeClaims.
#pragma once

#include <optional>
#include <string>

#include "core/model/volumes.h"
#include "kube/objects/node_selector.h"
#include "support/json.h"

namespace berth::kube {

struct LocalVolume {
  Volume volume;
  // The volume's folder or device on its node.
  std::string path;
  // The nodes that have the volume. If this has no terms, every node has it, although Matches()
  // then returns false.
  NodeSelector affinity;
  bool operator==(const LocalVolume&) const = default;
};

// Returns nothing unless the PersistentVolume is of the type `local` or `hostPath`.
std::optional<LocalVolume> DecodeLocalVolume(Json object);
Claim DecodeClaim(Json object);

}  // namespace berth::kube
