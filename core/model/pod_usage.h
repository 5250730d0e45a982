// What each pod of a node has reserved and what it uses. The plugin measures this when it is asked,
// for its metrics, `top pods` and `explain`. It is never stored. These are plain values.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/node.h"

namespace berth {

// Whether the use of a resource is counted up over time. The others are amounts that are held.
inline bool IsRate(Resource resource) { return resource.IsInMillicores() || resource.IsDiskRate(); }

// One resource of one pod in one pool. A figure that could not be measured is absent.
struct Usage {
  Scope scope = Scope::kNode;
  std::string pool;  // As Report::PoolId() gives it, and empty for the whole node.
  Resource resource;
  Amount reserved = 0;
  // For a rate, a total that only grows: milliseconds of CPU time, bytes or operations. Its growth
  // in a second is therefore in the unit of `reserved`.
  std::optional<Amount> used;
  // A total that only grows: for how long the pod has been held back in this resource.
  std::optional<Amount> throttled_ms;
  std::optional<Amount> limit;  // The disk limit, if the kernel holds it.

  bool operator==(const Usage&) const = default;
};

using Usages = std::vector<Usage>;

// Returns the entry for a resource in a pool, or null.
const Usage* FindUsage(const Usages& usages, Scope scope, std::string_view pool, Resource resource);
// The same, but it adds the entry if there is none.
Usage& UsageOf(Usages& usages, Scope scope, const std::string& pool, Resource resource);

// Returns a pod's reservations of CPU and memory on the whole node, of memory on its NUMA nodes,
// and of bandwidth, IOPS and space on its disks. Those of a spare pod are of the spare resources.
Usages ReservationsOf(const Node& node, const Demand& demand, const Placement& placement);

struct PodUsage {
  std::string ns;
  std::string name;
  std::string uid;
  Usages usages;
  // Why the pin or a disk limit that the pod should have is not in its cgroup. Empty if all are.
  std::string not_in_force;
  bool operator==(const PodUsage&) const = default;
};

struct NodeUsage {
  // When this was measured, by a clock that is never set. It starts anew with the totals.
  Amount at_ms = 0;
  std::vector<PodUsage> pods;  // Those that have a cgroup.

  const PodUsage* Find(std::string_view uid) const;
  bool operator==(const NodeUsage&) const = default;
};

}  // namespace berth
