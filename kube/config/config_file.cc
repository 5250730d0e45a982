#include "kube/config/config_file.h"

#include <fmt/core.h>

#include <filesystem>

#include "core/text.h"
#include "core/units/quantity.h"
#include "kube/config/settings.h"
#include "support/files.h"
#include "support/yaml.h"

namespace berth::kube {
namespace {

using Types = std::vector<ResourceType>;
using std::chrono::milliseconds;

constexpr Factor kHundredfold{100 * Factor::kOne};
constexpr Factor kHalf{Factor::kOne / 2};

// Kubernetes' rule for the name of an extended resource.
bool IsExtendedName(std::string_view name) {
  const auto is_word = [](std::string_view word, std::string_view characters, std::size_t longest) {
    return !word.empty() && word.size() <= longest &&
           word.find_first_not_of(characters) == std::string_view::npos &&
           std::isalnum(word.front()) != 0 && std::isalnum(word.back()) != 0;
  };
  const std::size_t slash = name.find('/');
  return slash != std::string_view::npos && !name.starts_with("requests.") &&
         name.find("kubernetes.io/") == std::string_view::npos &&
         is_word(name.substr(0, slash), "abcdefghijklmnopqrstuvwxyz0123456789.-", 244) &&
         is_word(name.substr(slash + 1),
                 "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-", 63);
}

ResourceType ReadType(const Setting& setting, const Types& earlier) {
  setting.WithKeys({"name", "unit", "scope", "min", "max"});
  const std::string_view name = setting["name"].Text();
  if (!IsExtendedName(name) || name.starts_with("berth.dev/")) {
    setting["name"].Fail(
        Quoted(name) + " cannot name a type; use a domain of your own, as in example.com/network");
    return {};
  }
  constexpr Unit kUnits[] = {Unit::kCount, Unit::kBytes, Unit::kBytesPerSecond,
                             Unit::kBitsPerSecond};
  ResourceType type{.resource = Resource::Named(name),
                    .unit = kUnits[setting["unit"].OneOf({"count", "B", "B/s", "bit/s"})],
                    .scope = static_cast<Scope>(setting["scope"].OneOf({"node", "numa", "disk"}))};
  if (TypeOf(type.resource, earlier)) setting["name"].Fail("is declared twice; remove one");
  setting["min"].Read(type.min, type.unit, Rounding::kUp);
  setting["max"].Read(type.max, type.unit, Rounding::kDown);
  if (type.min > type.max) setting["min"].Fail("is above max; lower it");
  return type;
}

ResourceSettings ReadResource(const Setting& setting, const ResourceType& type) {
  setting.WithKeys({"capacity", "overcommit", "burst", "perSlot"});
  const Resource resource = type.resource;
  ResourceSettings settings;
  if (setting["capacity"].present()) {
    setting["capacity"].Read(settings.capacity.emplace(), type.unit, Rounding::kDown);
  } else if (!resource.IsNative() && !resource.IsBuiltIn()) {
    setting["capacity"].Fail("is missing; Berth cannot detect a declared type, so state it");
  }
  setting["overcommit"].Read(settings.overcommit, Factor{10'000}, kHundredfold);
  if (IsSlotResource(resource) &&
      settings.overcommit.Times(settings.capacity.value_or(0)) > kMaxSlots) {
    setting["capacity"].Fail(fmt::format("is too many slots; the limit is {}", kMaxSlots));
  }
  if (resource.IsHugePages() && settings.overcommit > Factor{}) {
    setting["overcommit"].Fail("huge pages cannot be overcommitted; remove it");
  }
  if (setting["burst"].present() && resource.IsNative()) {
    setting["burst"].Fail(
        "CPU and memory are already capped by the pod's limits; set those and "
        "remove burst");
  }
  for (const char* key : {"burst", "perSlot"}) {
    if (setting[key].present() && !resource.IsDiskRate()) {
      setting[key].Fail("Berth limits only disk-bandwidth and disk-iops; remove it");
    }
  }
  setting["burst"].Read(settings.burst, Factor{}, kHundredfold);
  setting["perSlot"].Read(settings.per_slot, type.unit, Rounding::kUp);
  return settings;
}

bool NamesPageSize(std::string_view name) {
  const std::string_view size = name.substr(name.find('-') + 1);
  const absl::StatusOr<Amount> bytes = ParseQuantity(size, kMemory, Rounding::kUp);
  return bytes.ok() && size.ends_with('i') && FormatQuantity(*bytes, kMemory) == size;
}

SettingsByResource ReadResources(const Setting& setting, const Types& types, bool of_disk) {
  SettingsByResource resources;
  for (const auto& [name, member] : setting.Members()) {
    const std::optional<ResourceType> type = TypeOf(Resource::Named(name), types);
    if (!type) {
      member.Fail("unknown resource; check the spelling, or declare it under resourceTypes");
    } else if (type->resource.IsSpare()) {
      member.Fail("is worked out from what pods use; set the profile's `spare` instead");
    } else if (type->resource.IsHugePages() && !NamesPageSize(name)) {
      member.Fail("is not how Kubernetes names huge pages; write hugepages-2Mi or hugepages-1Gi");
    } else if (of_disk && type->scope != Scope::kDisk) {
      member.Fail("is not a resource of disks; move it to the profile's own resources");
    } else {
      resources[type->resource] = ReadResource(member, *type);
    }
  }
  return resources;
}

DiskSettings ReadDisk(const Setting& setting, const Types& types) {
  setting.WithKeys(
      {"path", "folder", "class", "scratch", "quota", "keepFree", "resources", "storageClasses"});
  DiskSettings disk;
  const std::string path = std::filesystem::path(setting["path"].Text()).lexically_normal();
  disk.path = WithoutEndingSlashes(path);
  if (!disk.path.starts_with('/')) {
    setting["path"].Fail("must be an absolute path or glob, such as /mnt/disks/*");
  }
  for (const Setting& name : setting["storageClasses"].Items()) {
    name.Read(disk.storage_classes.emplace_back());
    if (disk.storage_classes.back().empty()) name.Fail("must be the name of a StorageClass");
  }
  disk.folder = disk.path == kStateFolder;
  disk.scratch = !disk.IsDevice();
  setting["folder"].Read(disk.folder);
  setting["class"].Read(disk.disk_class);
  setting["scratch"].Read(disk.scratch);
  setting["quota"].Read(disk.quota);
  if (disk.IsDevice() && (disk.storage_classes.empty() || disk.scratch)) {
    setting["path"].Fail(
        "is a device; name the folder at which it is mounted. Only a disk with storageClasses and "
        "no scratch folders can be named by its device");
  }
  if (disk.IsDevice() && disk.path.find_first_of("*?[") != std::string::npos) {
    setting["path"].Fail("must name one device, such as /dev/nvme1n1 or /dev/md0");
  }
  if (const Setting floor = setting["keepFree"]; Trim(floor.Text()).ends_with('%')) {
    floor.Read(disk.keep_free_share, Factor{0}, Factor{});
  } else if (floor.present()) {
    disk.keep_free_share = Factor{0};
    floor.Read(disk.keep_free_bytes, Unit::kBytes, Rounding::kUp);
    if (disk.keep_free_bytes > 0 && disk.keep_free_bytes <= 100) {
      floor.Fail("is ambiguous; write a share such as 5% or a size such as 10Gi");
    }
  }
  disk.resources = ReadResources(setting["resources"], types, true);
  return disk;
}

std::vector<StatedNumaNode> ReadNumaNodes(const Setting& list) {
  std::vector<StatedNumaNode> nodes;
  IdSet ids;
  IdSet cpus;
  const std::vector<Setting> items = list.Items();
  for (const Setting& setting : items) {
    setting.WithKeys({"id", "cpus", "memory", "distances"});
    for (const char* key : {"id", "cpus", "memory"}) {
      if (setting[key].Text().empty()) setting[key].Fail("is missing; state it");
    }
    StatedNumaNode& numa = nodes.emplace_back();
    setting["id"].Read(numa.id, 0, kMaxPools - 1);
    if (!ids.insert(numa.id).second) {
      setting["id"].Fail("is used twice; number each NUMA node as the kernel does");
      break;
    }
    numa.cpus = setting["cpus"].Take(ParseIdList(setting["cpus"].Text()));
    for (const int cpu : numa.cpus) {
      if (cpus.insert(cpu).second) continue;
      setting["cpus"].Fail(fmt::format("CPU {} is in two NUMA nodes; remove it from one", cpu));
      return nodes;
    }
    setting["memory"].Read(numa.memory, Unit::kBytes, Rounding::kDown);
    for (const Setting& distance : setting["distances"].Items()) {
      distance.Read(numa.distances.emplace_back(), 1, 255);
    }
    if (!numa.distances.empty() && numa.distances.size() != items.size()) {
      setting["distances"].Fail("needs one number for each NUMA node, in the order of the list");
    }
  }
  return nodes;
}

SpareSettings ReadSpare(const Setting& setting) {
  setting.WithKeys({"enabled", "cpuTarget", "memoryTarget", "window", "starvedAfter"});
  constexpr Factor kLeast{10'000};
  SpareSettings spare;
  setting["enabled"].Read(spare.enabled);
  setting["cpuTarget"].Read(spare.cpu_target, kLeast, Factor{});
  // The rest gives the time to take memory back.
  setting["memoryTarget"].Read(spare.memory_target, kLeast, Factor{950'000});
  setting["window"].Read(spare.window, milliseconds(1000));
  setting["starvedAfter"].Read(spare.starved_after, milliseconds(1000));
  return spare;
}

Profile ReadProfile(const Setting& setting, const Types& types) {
  setting.WithKeys({"name", "nodeSelector", "mode", "outsideLoad", "diskLimits", "resources",
                    "numaNodes", "disks", "topologyManagerPolicy", "spare"});
  Profile profile;
  setting["name"].Read(profile.name);
  for (const auto& [label, value] : setting["nodeSelector"].Members()) {
    profile.node_selector.emplace(label, value.Text());
  }
  constexpr Mode kModes[] = {Mode::kEnforce, Mode::kSchedule, Mode::kObserve};
  profile.mode = kModes[setting["mode"].OneOf({"enforce", "schedule", "observe"})];
  const int outside_load = setting["outsideLoad"].OneOf({"refuse", "score", "evict"});
  profile.load_only_scores = outside_load == 1;
  profile.load_evicts = outside_load == 2;
  setting["diskLimits"].Read(profile.disk_limits);
  profile.single_numa_node =
      setting["topologyManagerPolicy"].OneOf({"single-numa-node", "best-effort", "none"}) == 0;
  profile.spare = ReadSpare(setting["spare"]);
  profile.resources = ReadResources(setting["resources"], types, false);
  profile.numa_nodes = ReadNumaNodes(setting["numaNodes"]);
  if (setting["disks"].present()) profile.disks.clear();
  for (const Setting& disk : setting["disks"].Items())
    profile.disks.push_back(ReadDisk(disk, types));
  return profile;
}

Config ReadConfig(const Setting& root) {
  // After the first five come the chart's own, so that its values file can be given as it is.
  root.WithKeys({"resourceTypes",
                 "profiles",
                 "scheduling",
                 "load",
                 "reports",
                 "image",
                 "imagePullSecrets",
                 "architectures",
                 "criticalPodsQuota",
                 "nameOverride",
                 "fullnameOverride",
                 "commonLabels",
                 "global",
                 "crds",
                 "plugin",
                 "scheduler",
                 "extender",
                 "logging",
                 "monitoring",
                 "admissionPolicy",
                 "tests",
                 "webhook"});
  Config config;
  Policy& policy = config.policy;
  for (const Setting& type : root["resourceTypes"].Items()) {
    policy.types.push_back(ReadType(type, policy.types));
  }

  const Setting scheduling =
      root["scheduling"].WithKeys({"strategy", "shortlist", "criticalPriority", "preemption",
                                   "holdForRestart", "reserveAfter"});
  policy.strategy = static_cast<Strategy>(scheduling["strategy"].OneOf({"spread", "pack"}));
  if (const Setting shortlist = scheduling["shortlist"]; shortlist.present()) {
    shortlist.Read(policy.shortlist.emplace(), 0, 100'000);
  }
  scheduling["criticalPriority"].Read(policy.critical_priority, INT32_MIN, INT32_MAX);
  scheduling["preemption"].Read(policy.preemption);
  scheduling["holdForRestart"].Read(policy.hold_for_restart, milliseconds(0));
  scheduling["reserveAfter"].Read(policy.reserve_after, milliseconds(0));

  const Setting load =
      root["load"].WithKeys({"interval", "deadZone", "riseSamples", "fallSamples"});
  load["interval"].Read(config.sample_interval, milliseconds(100));
  load["deadZone"].Read(config.damping.dead_zone, Factor{0}, kHalf);
  load["riseSamples"].Read(config.damping.rise_samples, 1, 1000);
  load["fallSamples"].Read(config.damping.fall_samples, 1, 1000);

  const Setting reports = root["reports"].WithKeys({"heartbeat", "staleAfter"});
  reports["heartbeat"].Read(config.heartbeat, milliseconds(1000));
  reports["staleAfter"].Read(config.stale_after, milliseconds(1000));
  if (config.stale_after <= config.heartbeat) {
    reports["staleAfter"].Fail("must be longer than reports.heartbeat; make it twice that or more");
  }

  for (const Setting& profile : root["profiles"].Items()) {
    config.profiles.push_back(ReadProfile(profile, policy.types));
    policy.lends |= config.profiles.back().spare.enabled;
  }
  return config;
}

}  // namespace

absl::StatusOr<Config> ParseConfig(std::string text) {
  BERTH_ASSIGN_OR_RETURN(const std::vector<JsonDocument> documents,
                         ParseDocuments(std::move(text)));
  if (documents.empty()) return Config{};
  if (documents.size() > 1) return Invalid("holds more than one document; join them into one");
  absl::Status status;
  Config config = ReadConfig(Setting(documents[0].root(), status));
  if (!status.ok()) return status;
  return config;
}

absl::StatusOr<Config> LoadConfig(const std::string& path) {
  if (path.empty()) return Config{};
  BERTH_ASSIGN_OR_RETURN(std::string text, ReadFile(path, kMaxConfigBytes));
  return Within(path, ParseConfig(std::move(text)));
}

}  // namespace berth::kube
