// A pod, with the fields that the command-line tool needs and the daemons do not keep.
#pragma once

#include <string>

#include "kube/objects/pod.h"
#include "kube/objects/pod_node_rules.h"

namespace berth::cli {

struct PodInfo {
  kube::Pod pod;
  Labels labels;
  // For a pod from a file that has no spec.priority: its priorityClassName, which may be empty.
  std::optional<std::string> priority_class;
  // For a pod that has ended: its phase, followed by its reason and message if it has them.
  std::string ending;
  bool ready = false;  // Its condition Ready is true.
  // For a bound pod: what the kubelet says about the first container that it cannot start.
  std::string container_problem;
  // This and the following members are filled in only for a pod that is not bound to a node.
  kube::SchedulingNeeds needs;
  std::vector<std::string_view> unchecked_rules;  // See kube::UncheckedRules().
  // The message of the condition PodScheduled, which says why the scheduler last failed to place
  // the pod.
  std::string scheduler_message;

  bool IsWaiting() const {
    return pod.node.empty() && pod.phase != kube::Pod::Phase::kEnded && !pod.deleting;
  }
};

// Decodes a Pod or a pod template.
PodInfo DecodePodInfo(Json object);

// Checks a spec from a file for mistakes that the API server would reject, and that DecodePod()
// would silently read as a smaller pod: no containers, a misspelt or misplaced key under
// `resources`, or an amount that is not a quantity.
absl::Status CheckPodSpec(Json spec);

}  // namespace berth::cli
