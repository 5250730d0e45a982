// Writes pins and disk limits to a pod's cgroup, on cgroup v1 and v2. ApplyPin() and ApplyLimits()
// read before they write, and return whether anything had to be written.
#pragma once

#include <string>
#include <vector>

#include "core/units/id_set.h"
#include "deviceplugin/host/cgroups.h"

namespace berth::plugin {

// The values for cpuset.cpus and cpuset.mems.
struct Pin {
  IdSet cpus;
  IdSet memory_nodes;  // If empty, the pod's memory is not bound.
  bool operator==(const Pin&) const = default;
};

struct DeviceLimit {
  std::string device;  // "major:minor"
  Amount bytes_per_second = kUnlimited;
  Amount iops = kUnlimited;
  bool operator==(const DeviceLimit&) const = default;
};

// Each returns OK, or why this node's kernel cannot pin pods or limit their I/O.
absl::Status CanPin(const Cgroups& cgroups);
absl::Status CanLimit(const Cgroups& cgroups);

bool HasPin(const Cgroups& cgroups, const std::string& group, const Pin& pin);
// Confines a pod's cgroup and everything in it. The kernel moves pages that are elsewhere.
absl::StatusOr<bool> ApplyPin(const Cgroups& cgroups, const std::string& group, const Pin& pin);

// Gives reads and writes the whole limit each. On cgroup v1 a limit is not inherited, so it is
// written to each container that the pod has at this moment.
absl::StatusOr<bool> ApplyLimits(const Cgroups& cgroups, const std::string& group,
                                 const std::vector<DeviceLimit>& limits);

// Each reads what the kernel applies to the pod at this moment, and says how that differs.
absl::Status CheckPin(const Cgroups& cgroups, const std::string& group, const Pin& pin);
absl::Status CheckLimit(const Cgroups& cgroups, const std::string& group, const DeviceLimit& limit);

// From Linux 6.10, cgroup v1 counts no I/O on a device until some limit has been written for it.
// This writes "no limit".
absl::Status StartCountingIo(const Cgroups& cgroups, const std::string& device);

}  // namespace berth::plugin
