// Turns what was found on the machine into the pools of a report.
#pragma once

#include "deviceplugin/host/machine.h"
#include "deviceplugin/state/kubelet_resources.h"

namespace berth::plugin {

// Returns the report of this machine as if it were idle and had no pods: each pool, with what the
// profile offers of it, and a condition for each thing that the node cannot do.
Report DescribeMachine(const Machine& machine, const Profile& profile,
                       const std::vector<ResourceType>& types, StaticManagers managers);

// Adds a condition to the report. Each type may appear only once, so if there is one of this type
// already, the new message is appended to it.
void AddCondition(Report& report, const Condition& condition);

}  // namespace berth::plugin
