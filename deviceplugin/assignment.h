// What the node has given to one pod, and the file that keeps it over a restart.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "deviceplugin/slots.h"
#include "kube/objects/pod.h"

namespace berth::plugin {

using PodPtr = std::shared_ptr<const kube::Pod>;

struct Assignment {
  Placement placement;
  SlotIds numa_slots;
  SlotIds disk_slots;
  std::map<std::string, std::string> disk_paths;  // Where its disks were first seen, by id.

  // Not stored.
  PodPtr pod;         // As last seen; null after a restart until the API server has shown it.
  bool gone = false;  // The API server has shown that it was deleted or has ended.

  SlotIds& slots(Resource kind) { return kind == kNuma ? numa_slots : disk_slots; }
  const SlotIds& slots(Resource kind) const { return kind == kNuma ? numa_slots : disk_slots; }

  // Records ids that the kubelet gave, and moves the placement to agree with them. A pod that is to
  // run unpinned holds NUMA slots too, and stays unpinned.
  void Hold(Resource kind, const SlotIds& ids);
};

using Assignments = std::map<std::string, Assignment>;  // By Pod::kubelet_uid.

// Format 1:
//   {"format":1,"pods":{UID:{"placement":{},"numaSlots":[],"diskSlots":[],"diskPaths":{}}}}
// The kubelet and the API server can rebuild all but the paths. It matters while the kubelet is
// itself restarting, when it lists no pods yet but already demands their ids.
std::string EncodeAssignments(const Assignments& assignments);
absl::StatusOr<Assignments> DecodeAssignments(std::string text);

}  // namespace berth::plugin
