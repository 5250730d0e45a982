// The programs' configuration, parsed and checked. docs/configuration.md describes each setting.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/damping.h"
#include "core/model/labels.h"
#include "core/model/report.h"
#include "core/units/id_set.h"

namespace berth {

enum class Strategy { kSpread, kPack };
std::optional<Strategy> StrategyNamed(std::string_view name);

// Everything that placement and scoring depend on besides the node and the pod.
struct Policy {
  std::vector<ResourceType> types;  // The administrator's own.
  Strategy strategy = Strategy::kSpread;
  int shortlist = 50;                          // How many nodes filter returns; 0 for all.
  std::int32_t critical_priority = 1'000'000;  // From here up, pods ignore load and stale reports.
  bool operator==(const Policy&) const = default;
};

struct ResourceSettings {
  std::optional<Amount> capacity;
  Factor overcommit;
  Factor burst;
  Amount per_slot = 0;
  bool operator==(const ResourceSettings&) const = default;
};
using SettingsByResource = std::map<Resource, ResourceSettings>;

inline constexpr std::string_view kStateFolder = "/var/lib/berth";
// The most slots on one NUMA node or disk. The kubelet takes a device list of at most 4 MiB.
inline constexpr Amount kMaxSlots = 1024;

struct DiskSettings {
  std::string path;     // May be a glob.
  bool folder = false;  // `path` need not be a mount point.
  std::string disk_class;
  bool scratch = true;
  // The free space that scratch must leave: the larger of the two.
  Factor keep_free_share{50'000};
  Amount keep_free_bytes = 0;
  SettingsByResource resources;
  bool operator==(const DiskSettings&) const = default;
};

struct StatedNumaNode {
  int id = 0;
  IdSet cpus;
  Amount memory = 0;
  std::vector<int> distances;
  bool operator==(const StatedNumaNode&) const = default;
};

struct Profile {
  std::string name;
  Labels node_selector;
  Mode mode = Mode::kEnforce;
  bool load_only_scores = false;
  bool disk_limits = true;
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

  // The first profile whose selector matches, else the defaults.
  const Profile& ProfileFor(const Labels& node_labels) const;
  bool operator==(const Config&) const = default;
};

}  // namespace berth
