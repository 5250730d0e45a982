// Makes a spare pod yield: idle CPU priority, and caps on CPU and memory. To the kubelet such a pod
// is BestEffort, so its cgroup has no limits of its own.
#pragma once

#include <string>

#include "deviceplugin/host/cgroups.h"

namespace berth::plugin {

// An amount of 0 is not capped.
struct SpareCaps {
  Amount cpu = 0;
  Amount memory = 0;
  bool operator==(const SpareCaps&) const = default;
};

// Whether the kernel has cpu.idle, as it does from Linux 5.15.
bool HasIdlePriority(const Cgroups& cgroups);

// Reads before it writes, and returns whether anything had to be written. The pod gets its idle
// priority only once it has a container, so call this again then.
absl::StatusOr<bool> ApplyCaps(const Cgroups& cgroups, const std::string& group,
                               const SpareCaps& caps);
// Reads what the kernel applies to the pod at this moment, and says how that differs.
absl::Status CheckCaps(const Cgroups& cgroups, const std::string& group, const SpareCaps& caps);

}  // namespace berth::plugin
