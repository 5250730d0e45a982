#pragma once

#include "deviceplugin/host/machine.h"

namespace berth::plugin {

// Which of the kubelet's static managers own the pods' cpusets.
struct StaticManagers {
  bool cpu = false;
  bool memory = false;
};

// The report of an idle machine with no pods: its pools, as the profile offers them.
Report DescribeMachine(const Machine& machine, const Profile& profile,
                       const std::vector<ResourceType>& types, StaticManagers managers);

// Adds `condition`, joined to any earlier one of its type, as a type appears only once.
void AddCondition(Report& report, const Condition& condition);

}  // namespace berth::plugin
