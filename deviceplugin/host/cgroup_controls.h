// Every write that Berth makes to a cgroup. Each compares first, and returns whether it had to
// write.
#pragma once

#include <string>
#include <vector>

#include "core/units/id_set.h"
#include "deviceplugin/host/cgroups.h"

namespace berth::plugin {

struct Pin {
  IdSet cpus;
  IdSet memory_nodes;  // Empty leaves memory unbound.
  bool operator==(const Pin&) const = default;
};

struct DeviceLimit {
  std::string device;  // "major:minor"
  Amount bytes_per_second = kUnlimited;
  Amount iops = kUnlimited;
  bool operator==(const DeviceLimit&) const = default;
};

// OK, or why the kernel cannot do it for this node's pods.
absl::Status CanPin(const Cgroups& cgroups);
absl::Status CanLimit(const Cgroups& cgroups);

bool HasPin(const Cgroups& cgroups, const std::string& group, const Pin& pin);
// Confines a pod's cgroup and everything in it. The kernel moves pages that are elsewhere.
absl::StatusOr<bool> ApplyPin(const Cgroups& cgroups, const std::string& group, const Pin& pin);

// Limits reads and writes, each on their own. On cgroup v1 a limit is not inherited, so it goes on
// each of the pod's containers that exists now.
absl::StatusOr<bool> ApplyLimits(const Cgroups& cgroups, const std::string& group,
                                 const std::vector<DeviceLimit>& limits);

// From Linux 6.10, cgroup v1 counts no I/O on a device until some limit has been written for it.
// This writes "no limit".
absl::Status StartCountingIo(const Cgroups& cgroups, const std::string& device);

}  // namespace berth::plugin
