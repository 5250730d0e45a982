// The configuration of Berth's programs, after it has been parsed and checked. These are plain
// values. docs/configuration.md describes each setting.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/model/damping.h"
#include "core/model/labels.h"
#include "core/model/report.h"
#include "core/units/id_set.h"

namespace berth {

// kSpread prefers the emptiest nodes and pools, and kPack the fullest.
enum class Strategy { kSpread, kPack };
std::optional<Strategy> StrategyNamed(std::string_view name);

struct PodMix;

// The cluster-wide settings on which placement and scoring depend.
struct Policy {
  std::vector<ResourceType> types;  // The resource types that the administrator has declared.
  Strategy strategy = Strategy::kSpread;
  // How many nodes the extender's filter verb returns. 0 means all that fit. If this is absent, it
  // returns the best of the nodes that kube-scheduler has sampled.
  std::optional<int> shortlist;
  // A pod of this priority or higher is not refused for outside load or for a stale report.
  std::int32_t critical_priority = 1'000'000;
  // Whether Berth chooses victims itself. If not, it only vetoes the scheduler's useless choices.
  bool preemption = true;
  bool lends = false;  // Some profile offers spare capacity.
  // How long a pod's room waits for its successor, and how long a pod waits before room is
  // collected for it. Zero turns either off.
  std::chrono::milliseconds hold_for_restart = std::chrono::minutes(2);
  std::chrono::milliseconds reserve_after = std::chrono::minutes(1);
  // What a PodMixLearner has learned about the cluster's pods, or null. It changes scores, and
  // never whether a pod fits. The configuration does not set it.
  std::shared_ptr<const PodMix> mix;
  bool operator==(const Policy&) const = default;
};

// What the configuration says about one resource of a node or a disk.
struct ResourceSettings {
  // If this is absent, the plugin detects or assumes the capacity.
  std::optional<Amount> capacity;
  Factor overcommit;
  Factor burst;
  Amount per_slot = 0;
  bool operator==(const ResourceSettings&) const = default;
};
using SettingsByResource = std::map<Resource, ResourceSettings>;

inline constexpr std::string_view kStateFolder = "/var/lib/berth";
// The most slots that one NUMA node or disk may have. Each slot is a device, and the kubelet
// accepts a device list of at most 4 MiB.
inline constexpr Amount kMaxSlots = 1024;

// One entry of a profile's `disks`.
struct DiskSettings {
  std::string path;     // A mount point, or a glob that matches several.
  bool folder = false;  // If true, `path` may be any folder and need not be a mount point.
  std::string disk_class;
  bool scratch = true;
  bool quota = false;  // The file system's project quotas cap each scratch folder.
  // Scratch folders must leave this share of the disk free, or `keep_free_bytes` if that is more.
  Factor keep_free_share{50'000};
  Amount keep_free_bytes = 0;
  SettingsByResource resources;
  // The volumes of these classes lie on this disk, whether or not they have a path.
  std::vector<std::string> storage_classes;

  // A disk that has only logical volumes or raw devices has no mount point to be named by.
  bool IsDevice() const { return path.starts_with("/dev/"); }
  bool operator==(const DiskSettings&) const = default;
};

// A NUMA node that the configuration describes, in place of what the kernel reports.
struct StatedNumaNode {
  int id = 0;
  IdSet cpus;
  Amount memory = 0;
  std::vector<int> distances;
  bool operator==(const StatedNumaNode&) const = default;
};

// How a node lends what its ordinary pods leave unused.
struct SpareSettings {
  bool enabled = false;
  // The share of each pool that lending may fill.
  Factor cpu_target;
  Factor memory_target{800'000};
  // For how long a peak of use is remembered, and a new pod counts at its full request.
  std::chrono::milliseconds window = std::chrono::minutes(5);
  std::chrono::milliseconds starved_after = std::chrono::minutes(5);

  Factor TargetOf(Resource resource) const { return resource == kCpu ? cpu_target : memory_target; }
  bool operator==(const SpareSettings&) const = default;
};

// The settings for the nodes that have all the labels of `node_selector`.
struct Profile {
  std::string name;
  Labels node_selector;
  Mode mode = Mode::kEnforce;
  bool load_only_scores = false;  // `outsideLoad: score`
  bool load_evicts = false;       // `outsideLoad: evict`
  bool disk_limits = true;
  // If the kubelet's static managers are on, its Topology Manager is taken to have the policy
  // single-numa-node. The kubelet does not tell a plugin which it has.
  bool single_numa_node = true;
  SpareSettings spare;
  SettingsByResource resources;
  std::vector<StatedNumaNode> numa_nodes;
  std::vector<DiskSettings> disks = {{.path = std::string(kStateFolder), .folder = true}};
  bool operator==(const Profile&) const = default;
};

struct Config {
  Policy policy;
  std::chrono::milliseconds sample_interval = std::chrono::seconds(3);
  Damping damping;
  std::chrono::milliseconds heartbeat = std::chrono::minutes(2);
  std::chrono::milliseconds stale_after = std::chrono::minutes(5);
  std::vector<Profile> profiles;

  // Returns the first profile whose selector matches the labels, or a profile of defaults if none
  // does.
  const Profile& ProfileFor(const Labels& node_labels) const;
  // The storage classes that some profile puts on a disk.
  std::set<std::string> LocalStorageClasses() const;
  // Whether some profile has a `perSlot` amount.
  bool ChargesSlots() const;
  bool operator==(const Config&) const = default;
};

}  // namespace berth
