// Works out the answer of `plan`: where the pods that are waiting for a node would go.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/shared/snapshot.h"

namespace berth::cli {

// The answer for one pod. The pointers point into the ClusterSnapshot.
struct Planned {
  const kube::Pod* pod = nullptr;  // For a replica, it has only a name; see PodInfo::from.
  // Null if no node takes the pod, and `reason` then says why.
  const NodeInfo* node_info = nullptr;
  Placement placement;
  bool unpinned = false;           // It would have liked a NUMA node, and got none.
  bool volumes_uncharged = false;  // It has a volume whose disk is not known yet.
  std::string reason;
  std::vector<const kube::Pod*> victims;
};

// Takes the waiting pods in order, gives each the node with the best score, and charges it to that
// node in `cluster`. If several nodes tie, the first by name wins. In a large cluster only a sample
// of the nodes is tried, as in the extender; see node_sampler.h. The pods' warnings are added to
// `notes`.
//
// The pods of DaemonSets come first. A pod that a ResourceQuota refuses is not tried. One that is
// refused and has pod affinity or a spread constraint is tried again after the others.
//
// With `preempt`, the pods are taken in order of priority, as the scheduler takes them, and one
// that fits nowhere displaces its victims. The victims are not placed again.
std::vector<Planned> Plan(ClusterSnapshot& cluster, Notes& notes, bool preempt = false);

std::string PlanAsText(const std::vector<Planned>& plan);
std::string PlanAsJson(std::span<const Planned> plan);
std::string PlanAsYaml(std::span<const Planned> plan);

}  // namespace berth::cli
