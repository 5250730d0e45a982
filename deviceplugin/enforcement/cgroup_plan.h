// What the pods' cgroups should hold, worked out without touching them.
#pragma once

#include "deviceplugin/enforcement/cgroup_controls.h"
#include "deviceplugin/enforcement/cpu_fence.h"
#include "deviceplugin/enforcement/spare_caps.h"
#include "deviceplugin/state/accounting.h"

namespace berth::plugin {

struct PodCgroupSpec {
  PodPtr pod;
  Pin pin;                 // With no CPUs, the pod's cpuset is left alone.
  bool exclusive = false;  // No other pod may use the CPUs of `pin`.
  // Why the pod has fewer exclusive cores than its request calls for. Empty if it has them all.
  std::string too_few_cores;
  // A limit of kUnlimited lifts an earlier one.
  std::vector<DeviceLimit> limits;
  // Why I/O that the pod has reserved escapes `limits`, whatever is written. Empty if none does.
  std::string unlimited;
  std::optional<SpareCaps> caps;  // For a spare pod.
  // The pod should be pinned, but the kubelet may own its cpuset. See managers_unknown.
  bool pin_withheld = false;
  // False outside enforce mode, where even what was written earlier is left as it is.
  bool enforced = false;
  bool operator==(const PodCgroupSpec&) const = default;
};

struct CgroupPlan {
  std::map<std::string, PodCgroupSpec> pods;  // By Pod::kubelet_uid.
  // The live pods that have no spec because their placement is not decided yet.
  std::set<std::string> undecided;
  FencePlan fence;
};

// A pure function.
CgroupPlan PlanCgroups(const MachineSurvey& survey, const Accounting& accounting);

}  // namespace berth::plugin
