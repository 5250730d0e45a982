// What a node says about itself: the status of its NodeBerth. Plain data.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/model/placement.h"
#include "core/units/resource.h"

namespace berth {

// One resource in one pool.
struct Supply {
  Resource resource;
  Amount physical = 0;
  Amount offered = kUnlimited;
  Amount external = 0;    // Used by processes outside Kubernetes.
  Amount unreserved = 0;  // Used by pods beyond what they are charged here.
  Amount per_slot = 0;    // Charged for each disk slot of a pod that does not ask for the resource.
  Factor overcommit;
  Factor burst;
  std::optional<Unit> unit;
  bool assumed = false;  // `physical` is a default for this kind of disk.

  // The room rule, before requests are taken off:
  //   min(offered, (physical - external - unreserved) x overcommit)
  Amount Capacity() const {
    return std::min(offered, overcommit.Times(Excess(Excess(physical, external), unreserved)));
  }
  bool operator==(const Supply&) const = default;
};

using Supplies = std::vector<Supply>;

// The entry of `resource` in a vector or span of Supply or Account, or null.
template <typename Entries>
auto FindResource(Entries&& entries, Resource resource) -> decltype(entries.data()) {
  for (auto& entry : entries) {
    if (entry.resource == resource) return &entry;
  }
  return nullptr;
}

struct NumaNode {
  int id = 0;
  std::string cpus;            // In the kernel's list format.
  std::vector<int> distances;  // In the order of Report::numa_nodes; may be empty.
  Supplies resources;
  bool operator==(const NumaNode&) const = default;
};

struct Disk {
  std::string id;
  std::string path;
  std::string device;
  std::string disk_class;
  std::vector<int> numa_nodes;  // Empty where unknown.
  bool is_default = false;      // The disk under the kubelet's folder.
  bool scratch = true;
  bool healthy = true;
  std::string reason;  // Why it is not healthy.
  Supplies resources;
  // Space by pod UID, for as long as the pod's scratch folder exists. It counts once the pod is
  // gone.
  std::map<std::string, Amount> holds;

  bool IsCalled(std::string_view name) const { return name == id || name == path; }
  bool operator==(const Disk&) const = default;
};

// Something that the node cannot measure or do. A sound node has none.
struct Condition {
  std::string type;
  std::string reason;
  std::string message;
  bool operator==(const Condition&) const = default;
};

// A pod that the node wants evicted over its scratch folder.
struct Overrun {
  std::string uid;
  std::string disk;
  Amount used = 0;
  Amount requested = 0;
  bool below_floor = false;  // The disk is short of space, and this pod is furthest over.
  // If not 0, the disk has run out of inodes, and this many of them are the pod's.
  Amount inodes = 0;
  bool operator==(const Overrun&) const = default;
};

enum class Mode { kObserve, kSchedule, kEnforce };
std::string_view ModeName(Mode mode);
std::optional<Mode> ModeNamed(std::string_view name);

// The most that a report may list. The kernel's own limit for NUMA nodes is the same.
inline constexpr std::size_t kMaxPools = 1024;

struct Report {
  std::string profile;
  Mode mode = Mode::kEnforce;
  bool load_only_scores = false;  // Outside load lowers the score and refuses nothing.
  std::string numa_refusal;       // Not empty: why this node takes no `numa` pods.
  // The plugin is about to stop, or has stopped. The kubelet would fail a pod that asks for slots.
  bool plugin_stopping = false;
  Supplies resources;
  std::vector<NumaNode> numa_nodes;
  std::vector<Disk> disks;
  std::map<std::string, Placement> placements;  // By pod UID, where the annotation is not true.
  std::map<std::string, std::string> volumes;   // Local PersistentVolume -> disk id.
  std::map<std::string, std::string>
      unenforced;  // Pod UID -> why its pin or limit is not in force.
  std::vector<Overrun> overruns;
  std::vector<Condition> conditions;

  // A position in `numa_nodes` or `disks`, or -1.
  int NumaIndex(int id) const;
  int DiskIndex(std::string_view id) const;
  int DefaultDiskIndex() const;

  // The members below treat the whole node, NUMA nodes and disks alike. A PoolRef must be valid.
  int pool_count(Scope scope) const {
    if (scope == Scope::kNode) return 1;
    return static_cast<int>(scope == Scope::kNuma ? numa_nodes.size() : disks.size());
  }
  const Supplies& SuppliesOf(PoolRef pool) const;
  // Visits the whole node, then each NUMA node, then each disk.
  void ForEachPool(absl::FunctionRef<void(PoolRef, const Supplies&)> visit) const;
  // The pool that `placement` names at `position` of its list of that `kind`. Returns nothing if
  // the report has no such pool, for example because the disk has been removed.
  std::optional<PoolRef> PoolAt(const Placement& placement, Scope kind, std::size_t position) const;
  // Appends the id of a NUMA node or a disk to the matching list of `placement`.
  void AddTo(Placement& placement, PoolRef pool) const;

  bool operator==(const Report&) const = default;
};

}  // namespace berth
