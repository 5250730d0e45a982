// What this node has given to each pod, and the format in which that is saved.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/units/id_set.h"
#include "deviceplugin/state/slots.h"
#include "kube/objects/pod.h"

namespace berth::plugin {

using PodPtr = std::shared_ptr<const kube::Pod>;

// The node's final decision about one pod. It lasts from the pod's admission until the pod has
// ended and its scratch folders have been removed.
struct Assignment {
  Placement placement;
  ByPoolKind<SlotIds> slots;
  // The path of each of the pod's disks, by disk id. With it, a plugin that starts while a disk is
  // unmounted can tell that the pod's containers must not restart.
  std::map<std::string, std::string> disk_paths;
  IdSet exclusive_cpus;  // All the threads of the cores that the pod has to itself.

  // These are not saved.
  // False while the assignment has only been rebuilt from the kubelet, which knows of no cores.
  bool cores_decided = false;
  PodPtr pod;         // Its latest state. Null after a restart, until the API server has listed it.
  bool gone = false;  // The API server has shown that the pod was deleted or has ended.

  // Records ids that the kubelet gave to the pod, and corrects the placement to agree with them. A
  // pod that runs unpinned holds NUMA slots too, and stays unpinned. One with berth.dev/near
  // follows its devices, wherever its slots are.
  void Hold(Scope kind, const SlotIds& ids);
};

using Assignments = std::map<std::string, Assignment>;  // By Pod::kubelet_uid.

// Converts to and from assignments.json, format 1:
//
//   {"format":1,"pods":{UID:{"placement":{},"numaSlots":[],"diskSlots":[],"diskPaths":{}}}}
//
// A pod with exclusive cores also has "exclusiveCpus", a list such as "4-7".
// Everything but the paths can be rebuilt from the kubelet, the API server and the pods' cgroups.
// The file matters when the kubelet restarts too: it demands its pods' ids before it can list those
// pods.
std::string EncodeAssignments(const Assignments& assignments);
absl::StatusOr<Assignments> DecodeAssignments(std::string text);

}  // namespace berth::plugin
