// A report is what a node's plugin says about the node: its NUMA nodes and disks, what each can
// supply, and what is wrong. It is stored as the status of the node's NodeBerth. These are plain
// values.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/model/placement.h"
#include "core/units/resource.h"

namespace berth {

// How much of one resource one pool has.
struct Supply {
  Resource resource;
  // What the hardware has, or what the configuration states.
  Amount physical = 0;
  // The most that pods may request, however little load there is.
  Amount offered = kUnlimited;
  Amount external = 0;  // The outside load: what processes outside Kubernetes use.
  // What pods use beyond what they are charged in this pool. For a spare resource, that is the
  // recent peak use of ordinary pods.
  Amount unreserved = 0;
  // What a pod that does not request this resource is charged for each slot that it holds on the
  // disk.
  Amount per_slot = 0;
  Factor overcommit;
  // A pod's disk limit is its charge multiplied by this.
  Factor burst;
  std::optional<Unit> unit;
  // `physical` was neither measured nor configured, and is a default for this kind of disk.
  bool assumed = false;

  // What all pods together may request: min(offered, (physical - external - unreserved) x
  // overcommit). For example, 16 CPUs with an outside load of 4 and an overcommit of 1.5 give 18.
  // The pool's room is this capacity less the requests of its pods.
  Amount Capacity() const {
    return std::min(offered, overcommit.Times(Excess(Excess(physical, external), unreserved)));
  }
  bool operator==(const Supply&) const = default;
};

using Supplies = std::vector<Supply>;

// Returns a pointer to the entry for `resource`, or null. `entries` is a vector or span of anything
// that has a member called `resource`, such as Supply or Account.
template <typename Entries>
auto FindResource(Entries&& entries, Resource resource) -> decltype(entries.data()) {
  for (auto& entry : entries) {
    if (entry.resource == resource) return &entry;
  }
  return nullptr;
}

// Something on a NUMA node that the kubelet gives out, and Berth only counts: the devices of
// another plugin, or CPUs and memory under the static managers.
struct KubeletSupply {
  Resource resource;
  Amount total = 0;
  // This is for people. Programs subtract the grants of the pods that are still there, since a pod
  // can end before the next report.
  Amount free = 0;

  bool operator==(const KubeletSupply&) const = default;
};

struct NumaNode {
  int id = 0;
  std::string cpus;  // Its CPUs, in the kernel's list format, such as "0-15,32-47".
  // Its distance to each NUMA node, in the order of Report::numa_nodes. Empty if unknown.
  std::vector<int> distances;
  Supplies resources;
  int threads_per_core = 1;  // Of the cores that it offers as kExclusiveCores.
  std::vector<KubeletSupply> kubelet;
  bool operator==(const NumaNode&) const = default;
};

inline constexpr std::string_view kVolumeHoldPrefix = "volume/";

struct Disk {
  std::string id;
  std::string path;
  std::string device;
  std::string disk_class;
  // The ids of the NUMA nodes that the disk is attached to. Empty if unknown.
  std::vector<int> numa_nodes;
  // This disk holds the kubelet's folder. A pod that does not request berth.dev/disk is charged
  // here.
  bool is_default = false;
  bool scratch = true;
  bool healthy = true;
  std::string reason;  // Why the disk is not healthy.
  Supplies resources;
  // The space that each scratch folder on the disk takes up, by pod UID. A folder can outlive its
  // pod, and its space stays charged until the plugin has removed it. Under kVolumeHoldPrefix and
  // its name, a bound PersistentVolume holds the part of its size that it has not filled yet.
  std::map<std::string, Amount> holds;
  // The storage classes whose volumes are provisioned on this disk.
  std::vector<std::string> storage_classes;

  // The part of `holds` that is for volumes. Their sizes often add up to more than their disk, and
  // Berth has promised them to nobody.
  Amount HeldForVolumes() const;
  bool IsCalled(std::string_view name) const { return name == id || name == path; }
  bool operator==(const Disk&) const = default;
};

// Something that the plugin cannot measure or do on this node. A sound node has no conditions.
struct Condition {
  std::string type;
  std::string reason;
  std::string message;
  bool operator==(const Condition&) const = default;
};

// A pod that the plugin wants evicted because of what it has written to its scratch folder.
struct Overrun {
  std::string uid;
  std::string disk;
  Amount used = 0;
  Amount requested = 0;
  // The disk has less free space than `keepFree`, and this pod is the furthest over its request.
  bool below_floor = false;
  // If not 0, the disk has run out of inodes, and this many of them are the pod's.
  Amount inodes = 0;
  bool operator==(const Overrun&) const = default;
};

// A spare pod that the plugin wants evicted.
struct Reclaim {
  enum class Reason {
    kMemory,  // Its memory is needed.
    kCpu,     // It has long been starved of CPU.
    kDisk,    // It takes what ordinary pods have reserved on a disk.
  };
  static constexpr Reason kReasons[] = {Reason::kMemory, Reason::kCpu, Reason::kDisk};
  // While a pod winds down, the memory that it holds is still missing.
  static constexpr std::chrono::seconds kGraceForMemory{1};

  std::string uid;
  Reason reason = Reason::kMemory;
  std::string message;  // A clause with the figures, which can follow "because".
  bool operator==(const Reclaim&) const = default;
};
// The name of a reason in reports and metrics, such as "memory". These names never change.
std::string_view ReasonName(Reclaim::Reason reason);

// A broken reservation: load has left a NUMA node or a disk with less of a resource than its pods
// reserved.
struct Shortfall {
  Scope scope = Scope::kNuma;
  std::string pool;  // See Report::PoolId().
  Resource resource;
  Amount reserved = 0;
  Amount available = 0;
  // The node's profile has `outsideLoad: evict`, and the latest samples still show the load.
  bool evict = false;
  // With `evict`: what pods use in the pool beyond their charges, by UID.
  std::map<std::string, Amount> excess;

  bool IsOfSameAccount(const Shortfall& other) const {
    return scope == other.scope && pool == other.pool && resource == other.resource;
  }
  bool operator==(const Shortfall&) const = default;
};

// The CPUs that one pod has to itself.
struct ExclusiveCpus {
  std::string cpus;     // In the kernel's list format.
  Amount external = 0;  // How much of them processes outside Kubernetes use.

  bool operator==(const ExclusiveCpus&) const = default;
};

// In kObserve the node only reports. In kSchedule it also takes pods. In kEnforce it also pins them
// and limits their disk use.
enum class Mode { kObserve, kSchedule, kEnforce };
std::string_view ModeName(Mode mode);
std::optional<Mode> ModeNamed(std::string_view name);

// The most NUMA nodes, and the most disks, that a report may list. The kernel has the same limit
// for NUMA nodes.
inline constexpr std::size_t kMaxPools = 1024;

// The pod in which a node's plugin runs, and the port of its status server.
struct PluginPod {
  std::string ns;
  std::string name;  // Empty if the plugin does not run in a pod, or is too old to say.
  int port = 0;
  bool operator==(const PluginPod&) const = default;
};

struct Report {
  std::string profile;
  Mode mode = Mode::kEnforce;
  // Outside load lowers the node's score, but never makes it refuse a pod.
  bool load_only_scores = false;
  // If this is not empty, the node cannot pin pods to NUMA nodes, and this says why.
  std::string numa_refusal;
  // The kubelet's static managers are on, and it fails a pod that fits no single NUMA node.
  bool single_numa_node = false;
  // The plugin is about to stop, or has stopped. The kubelet would fail a pod that asks for slots.
  bool plugin_stopping = false;
  bool disk_limits = true;  // False if the profile reserves bandwidth and IOPS without limits.
  PluginPod plugin;
  Supplies resources;
  std::vector<NumaNode> numa_nodes;
  std::vector<Disk> disks;
  // The true placement, by pod UID, of each pod whose annotation is missing or was not followed,
  // or that has grants.
  std::map<std::string, Placement> placements;
  std::map<std::string, ExclusiveCpus> exclusive;  // By pod UID.
  // The id of the disk that holds each local PersistentVolume, by the volume's name.
  std::map<std::string, std::string> volumes;
  // For each pod whose pin or disk limit is not in force, the reason, by pod UID.
  std::map<std::string, std::string> unenforced;
  std::vector<Overrun> overruns;
  std::vector<Reclaim> reclaims;
  // How many spare pods have gone at the plugin's request since it started, by ReasonName().
  std::map<std::string, Amount> taken_back;
  std::vector<Shortfall> shortfalls;
  std::vector<Condition> conditions;

  // Each of these returns a position in `numa_nodes` or `disks`, or -1 if there is no such pool.
  int NumaIndex(int id) const;
  int DiskIndex(std::string_view id) const;
  int DefaultDiskIndex() const;
  int DiskIndexOfClass(const std::string& storage_class) const;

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
  // The id of a NUMA node or a disk as text, and the pool that has such an id.
  std::string PoolId(PoolRef pool) const;
  std::optional<PoolRef> FindPool(Scope kind, std::string_view id) const;
  // Appends the id of a NUMA node or a disk to the matching list of `placement`.
  void AddTo(Placement& placement, PoolRef pool) const;

  bool operator==(const Report&) const = default;
};

// Words a shortfall of `report`, as in "disk /mnt/a has 8 MB/s of berth.dev/disk-bandwidth left for
// pods that reserved 15 MB/s, because processes outside Kubernetes use 12 MB/s".
std::string Describe(const Shortfall& shortfall, const Report& report);
// Names the NUMA nodes and disks of a placement, as in "NUMA node 0, disk /mnt/a".
std::string Describe(const Placement& placement, const Report& report);

}  // namespace berth
