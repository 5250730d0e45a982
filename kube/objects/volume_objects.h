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
  // The volume's folder or device on its node. Empty if only its driver knows that.
  std::string path;
  // The nodes that have the volume. If this has no terms, every node has it, although Matches()
  // then returns false.
  NodeSelector affinity;
  // It is a hostPath volume whose folder the kubelet makes when a pod first mounts it.
  bool made_on_use = false;
  bool operator==(const LocalVolume&) const = default;
};

// Returns nothing unless the PersistentVolume is of the type `local` or `hostPath`, or has a node
// affinity and is of one of `local_classes`, as a CSI driver's logical volume is.
std::optional<LocalVolume> DecodeLocalVolume(Json object,
                                             const std::set<std::string>& local_classes = {});
Claim DecodeClaim(Json object);

}  // namespace berth::kube
