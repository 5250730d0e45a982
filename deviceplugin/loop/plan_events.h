// The Events of one turn of the reconcile loop.
#pragma once

#include "deviceplugin/loop/plan.h"

namespace berth::plugin {

// Returns an Event for each disk that has failed or recovered since the `previous` plan, each
// mistake in a new pod, and each pod that has outgrown its NUMA node. A pure function.
std::vector<kube::Event> PlanEvents(const Observation& observed, const CgroupPlan& cgroups,
                                    const NodePlan* previous);

}  // namespace berth::plugin
