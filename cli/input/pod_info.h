// A pod with what the command-line tool needs beyond what the daemons keep.
#pragma once

#include <string>

#include "core/model/node_rules.h"
#include "kube/objects/pod.h"

namespace berth::cli {

struct PodInfo {
  kube::Pod pod;
  Labels labels;
  std::string ending;  // For a pod that has ended: its phase, and any reason and message.
  // The rest is filled only for a pod that is not bound.
  NodeRules rules;
  std::vector<std::string_view> unchecked_rules;  // See kube::UncheckedRules().
  std::string scheduler;
  std::string scheduler_message;  // Why the scheduler last passed it over.

  bool IsWaiting() const {
    return pod.node.empty() && pod.phase != kube::Pod::Phase::kEnded && !pod.deleting;
  }
};

// From a pod or a pod template.
PodInfo DecodePodInfo(Json object);

// Refuses what the API server would refuse and DecodePod() would read as a smaller pod: no
// containers, a misspelt or misplaced key under `resources`, an amount that is no quantity.
absl::Status CheckPodSpec(Json spec);

}  // namespace berth::cli
