// The second step of each turn of the reconcile loop: decide what should be so, without any I/O.
#pragma once

#include "deviceplugin/enforcement/cgroup_plan.h"
#include "deviceplugin/loop/observer.h"
#include "kube/api/events.h"

namespace berth::plugin {

struct NodePlan {
  CgroupPlan cgroups;
  // The devices to advertise. Null for a kind that the kubelet need not hear of.
  ByPoolKind<SharedSlots> slots;
  // The report to publish, but for `unenforced`, which is known only once `cgroups` is applied.
  Report report;
  // False while load or a pod's volumes are not known. Such a report would offer room that is in
  // use, so it is not published.
  bool report_complete = false;
  // The block devices on which the kernel must be told to count pods' I/O.
  std::vector<std::string> devices_to_count;
  // What has changed since the previous plan and is worth telling.
  std::vector<kube::Event> events;
};

// `previous` is the last turn's plan, or null in the first turn. A pure function.
NodePlan PlanNode(const Observation& observed, const NodePlan* previous);

}  // namespace berth::plugin
