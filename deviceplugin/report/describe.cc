#include "deviceplugin/report/describe.h"

#include <fmt/core.h>

#include "core/text.h"
#include "core/units/floors.h"
#include "core/units/quantity.h"
#include "deviceplugin/enforcement/cgroup_controls.h"
#include "kube/objects/node_berth.h"

namespace berth::plugin {
namespace {

// More than a kubelet runs pods, so that CPU and memory are what limits a NUMA node.
constexpr Amount kNumaSlots = 256;
constexpr Amount kDiskSlots = 16;

// What a slow example of each DiskKind sustains.
struct KindDefaults {
  const char* disk_class;
  Amount bandwidth;
  Amount iops;
};
constexpr KindDefaults kKinds[] = {{"nvme", 1'000'000'000, 100'000},
                                   {"ssd", 250'000'000, 20'000},
                                   {"virtual", 125'000'000, 3'000},
                                   {"hdd", 100'000'000, 100}};

// Builds the supplies of one pool from what was detected and what the settings say.
class PoolBuilder {
 public:
  explicit PoolBuilder(const SettingsByResource& settings) : settings_(settings) {}

  // A configured capacity caps what is offered of it.
  void Detected(Resource resource, Amount physical, bool capped = true) {
    Supply& supply = Add(resource, physical);
    if (capped) supply.offered = SettingsOf(resource).capacity.value_or(kUnlimited);
  }

  // A configured capacity replaces the default.
  void Defaulted(Resource resource, Amount physical) {
    const std::optional<Amount> capacity = SettingsOf(resource).capacity;
    Supply& supply = Add(resource, capacity.value_or(physical));
    supply.assumed = !capacity && resource.IsDiskRate();
    const bool slots = resource == kNuma || resource == kDisk;
    if (slots && supply.Capacity() > kMaxSlots) supply.offered = kMaxSlots;
  }

  // Huge pages are not ordinary memory: a pod cannot use them without asking.
  void Native(const IdSet& cpus, Amount memory, const HugePages& huge, bool capped) {
    Detected(kCpu, std::ssize(cpus) * 1000, capped);
    Detected(kMemory, Excess(memory, huge.Sum()), capped);
    for (const Amounts::Entry& pages : huge.total) Detected(pages.resource, pages.amount, capped);
  }

  void Declared(const std::vector<ResourceType>& types, Scope scope) {
    for (const ResourceType& type : types) {
      if (const std::optional<Amount> capacity = SettingsOf(type.resource).capacity;
          capacity && type.scope == scope) {
        Add(type.resource, *capacity).unit = type.unit;
      }
    }
  }

  Supplies Take() { return std::move(supplies_); }

 private:
  ResourceSettings SettingsOf(Resource resource) const {
    const auto found = settings_.find(resource);
    return found == settings_.end() ? ResourceSettings{} : found->second;
  }

  Supply& Add(Resource resource, Amount physical) {
    const ResourceSettings settings = SettingsOf(resource);
    return supplies_.emplace_back(Supply{.resource = resource,
                                         .physical = physical,
                                         .per_slot = settings.per_slot,
                                         .overcommit = settings.overcommit,
                                         .burst = settings.burst});
  }

  const SettingsByResource& settings_;
  Supplies supplies_;
};

Disk DescribeDisk(const HostDisk& host, const Topology& topology, const Profile& profile,
                  const std::vector<ResourceType>& types) {
  const KindDefaults& kind =
      kKinds[static_cast<int>(host.block ? host.block->kind : DiskKind::kVirtual)];
  Disk disk{
      .id = host.id,
      .path = host.settings.path,
      .disk_class = host.settings.disk_class.empty() ? kind.disk_class : host.settings.disk_class,
      .is_default = host.is_default,
      .scratch = host.settings.scratch,
      .reason = host.Fault(),
      .storage_classes = host.storage_classes};
  disk.healthy = disk.reason.empty();
  if (host.block) {
    disk.device = Join(host.block->names, "+");
    for (const int id : host.block->numa_nodes) {
      if (topology.Find(id) != nullptr) disk.numa_nodes.push_back(id);
    }
  }

  // The profile's settings for a resource hold on each disk that has none of its own.
  SettingsByResource settings = host.settings.resources;
  settings.insert(profile.resources.begin(), profile.resources.end());
  PoolBuilder pool(settings);
  if (disk.scratch) pool.Defaulted(kDisk, kDiskSlots);
  pool.Defaulted(kDiskBandwidth, kind.bandwidth);
  pool.Defaulted(kDiskIops, kind.iops);
  if (disk.scratch && host.space) pool.Detected(kDiskSpace, Excess(host.space->size, host.Floor()));
  pool.Declared(types, Scope::kDisk);
  disk.resources = pool.Take();
  return disk;
}

// An amount that has lost its unit is reported and not refused, since a configuration that one
// release has accepted must load in the next. Zero is how a resource is switched off.
void CheckForMissingUnit(const std::string& what, Resource resource, Amount amount,
                         Report& report) {
  constexpr Amount kLeastMemory = 1 << 20;
  const Amount floor = resource == kMemory ? kLeastMemory : FloorOf(resource);
  if (amount == 0 || amount >= floor) return;
  const std::optional<std::string> meant = WithLikelySuffix(amount, resource);
  AddCondition(report, {"Configuration", "AmountTooSmall",
                        fmt::format("{} of {} is only {}; write at least {}{}", what,
                                    resource.name(), amount, FormatQuantity(floor, resource),
                                    meant ? " (did you mean " + *meant + "?)" : "")});
}

void CheckForMissingUnits(const Profile& profile, Report& report) {
  const auto check = [&](const SettingsByResource& all) {
    for (const auto& [resource, settings] : all) {
      CheckForMissingUnit("the capacity", resource, settings.capacity.value_or(0), report);
      CheckForMissingUnit("perSlot", resource, settings.per_slot, report);
    }
  };
  check(profile.resources);
  for (const DiskSettings& disk : profile.disks) check(disk.resources);
  for (const StatedNumaNode& numa : profile.numa_nodes) {
    CheckForMissingUnit("a NUMA node's amount", kMemory, numa.memory, report);
  }
}

void DescribeEnforcement(const Machine& machine, const Profile& profile, StaticManagers managers,
                         Report& report) {
  if (managers.cpu || managers.memory) {
    report.numa_refusal = fmt::format("the kubelet's static {} manager owns the pods' cpusets",
                                      managers.cpu ? "CPU" : "memory");
    report.single_numa_node = profile.single_numa_node;
    AddCondition(report, {"Pinning", kube::kStaticManager, report.numa_refusal});
  }
  if (profile.mode != Mode::kEnforce) return;
  if (!machine.cgroups.ok()) {
    return AddCondition(report, {"Pinning", "NoPodCgroups", Message(machine.cgroups.status())});
  }
  if (const absl::Status status = CanPin(*machine.cgroups); !status.ok()) {
    report.numa_refusal = Message(status);
    AddCondition(report, {"Pinning", "NoCpuset", report.numa_refusal});
  }
  if (!profile.disk_limits) return;
  for (const HostDisk& disk : machine.disks.disks) {
    if (!disk.block) {
      AddCondition(report,
                   {"DiskLimits", "NoBlockDevice",
                    disk.settings.path + " is on no block device, so it cannot be limited"});
    } else if (disk.block->names.size() > 1) {
      AddCondition(report, {"DiskLimits", "SeveralDevices",
                            fmt::format("{} is a btrfs on {} devices, and each of them allows a "
                                        "pod its whole limit",
                                        disk.settings.path, disk.block->names.size())});
    }
  }
  if (const absl::Status status = CanLimit(*machine.cgroups); !status.ok()) {
    AddCondition(report, {"DiskLimits", "Unsupported", Message(status)});
  } else if (!machine.cgroups->v2()) {
    AddCondition(report,
                 {"DiskLimits", kube::kDirectIoOnly,
                  "cgroup v1 limits each container apart, and does not limit buffered writes"});
  }
}

void OfferCores(const Topology& topology, Report& report) {
  for (std::size_t at = 0; at < topology.numa.size(); ++at) {
    const Topology::Numa& numa = topology.numa[at];
    report.numa_nodes[at].threads_per_core = numa.threads_per_core();
    report.numa_nodes[at].resources.push_back({.resource = kExclusiveCores,
                                               .physical = std::ssize(numa.cores),
                                               .offered = numa.cores_on_offer()});
  }
}

}  // namespace

void AddCondition(Report& report, const Condition& condition) {
  constexpr std::size_t kLongest = 2000;
  for (Condition& earlier : report.conditions) {
    if (earlier.type != condition.type) continue;
    if (earlier.message.size() < kLongest && earlier.message != condition.message) {
      earlier.message += "; " + condition.message;
    }
    return;
  }
  report.conditions.push_back(condition);
}

Report DescribeMachine(const Machine& machine, const Profile& profile,
                       const std::vector<ResourceType>& types, StaticManagers managers) {
  const Topology& topology = machine.topology;
  Report report{.profile = profile.name,
                .mode = profile.mode,
                .load_only_scores = profile.load_only_scores,
                .disk_limits = profile.disk_limits,
                .volumes = machine.disks.volumes};
  PoolBuilder whole(profile.resources);
  whole.Native(topology.cpus, topology.memory, machine.huge_pages.whole, true);
  whole.Declared(types, Scope::kNode);
  report.resources = whole.Take();

  for (const Topology::Numa& numa : topology.numa) {
    PoolBuilder pool(profile.resources);
    pool.Native(numa.cpus, numa.memory, machine.huge_pages.by_numa_node.at(numa.id), false);
    pool.Defaulted(kNuma, kNumaSlots);
    pool.Declared(types, Scope::kNuma);
    report.numa_nodes.push_back({numa.id, FormatIdList(numa.cpus), numa.distances, pool.Take()});
  }

  for (const Condition& condition : topology.conditions) AddCondition(report, condition);
  for (const Condition& condition : machine.disks.conditions) AddCondition(report, condition);
  for (const HostDisk& host : machine.disks.disks) {
    Disk& disk = report.disks.emplace_back(DescribeDisk(host, topology, profile, types));
    // The plugin sees only that part of the kubelet's folder.
    if (disk.path == machine.host.PodResourcesFolder()) disk.path = machine.host.kubelet;
    if (!disk.healthy)
      AddCondition(report, {"Disks", "Unhealthy", disk.path + " is " + disk.reason});
    if (!host.no_quota.empty()) {
      AddCondition(report, {"ScratchQuota", "Unsupported",
                            fmt::format("scratch folders under {} are measured and not capped: {}",
                                        disk.path, host.no_quota)});
    }
  }
  DescribeEnforcement(machine, profile, managers, report);
  if (report.numa_refusal.empty()) OfferCores(topology, report);
  CheckForMissingUnits(profile, report);
  return report;
}

}  // namespace berth::plugin
