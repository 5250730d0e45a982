#include "deviceplugin/report/load_meter.h"

#include <unistd.h>

#include <cmath>
#include <utility>

#include "deviceplugin/host/numa_memory.h"
#include "deviceplugin/host/sysfs.h"
#include "deviceplugin/report/describe.h"

namespace berth::plugin {
namespace {

constexpr bool kExternal = false;
constexpr bool kUnreserved = true;

// A share of fewer CPUs than this would be within the jitter of the node's own daemons.
constexpr Amount kLeastCpuBasis = 3000;
// How long one pod's growth can hide behind another's shrinking.
constexpr std::chrono::seconds kRereadPodMemory(30);
// How long it can go unnoticed, while the disks are idle, that the pods' I/O cannot be read.
constexpr std::chrono::seconds kRereadPodIo(30);
// Counters that are dear to read are left alone until they could move a figure by one part in this
// many of its dead zone.
constexpr Amount kSlackParts = 8;

template <typename Map, typename Key>
typename Map::mapped_type At(const Map& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type{} : found->second;
}

// Calls visit(scope, id, supplies) for each pool of a report.
template <typename AnyReport, typename Visit>
void ForEachPool(AnyReport& report, Visit visit) {
  visit(Scope::kNode, std::string(), report.resources);
  for (auto& numa : report.numa_nodes) visit(Scope::kNuma, std::to_string(numa.id), numa.resources);
  for (auto& disk : report.disks) visit(Scope::kDisk, disk.id, disk.resources);
}

Amount ChargeOn(const HostDisk& disk, const PodCharges& pod, Resource rate) {
  const auto charges = pod.by_disk.find(disk.id);
  return charges == pod.by_disk.end() ? 0 : charges->second[rate];
}

// With one NUMA node the kernel may have no files for it, and the totals say the same.
absl::StatusOr<ByNumaNode> CgroupMemory(const Machine& machine, const std::string& group) {
  const std::vector<Topology::Numa>& nodes = machine.topology.numa;
  if (nodes.size() != 1) return machine.cgroups->MemoryByNumaNode(group);
  BERTH_ASSIGN_OR_RETURN(const Amount total, machine.cgroups->Memory(group));
  return ByNumaNode{{nodes[0].id, total}};
}

// No measurement is exact to the byte, and a round figure reads better.
Amount Rounded(Amount amount, Resource resource) {
  const bool binary = resource == kMemory || resource == kDiskSpace;
  if (!binary && resource != kDiskBandwidth) return amount;
  const Amount step = binary ? 1 << 20 : 100'000;
  return SaturatingAdd(amount, step / 2) / step * step;
}

bool HasCounters(const HostDisk& disk, const IoByDevice& counters) {
  const auto is_counted = [&](const std::string& number) { return counters.contains(number); };
  return disk.block && std::ranges::all_of(disk.block->numbers, is_counted);
}

}  // namespace

Amount DeadZone(const Supply& supply, const Damping& damping) {
  // These move in whole pages, and a pod that is promised one too many cannot start.
  if (supply.resource.IsHugePages()) return 0;
  return damping.dead_zone.Times(supply.resource == kCpu ? std::max(supply.physical, kLeastCpuBasis)
                                                         : supply.physical);
}

struct LoadMeter::Pass {
  const Machine& machine;
  const PodUse& pods;
  const Damping& damping;
  std::map<std::pair<Scope, std::string>, const Supplies*> pools;
  double seconds;  // Since the last sample.

  Amount PerSecond(Amount count) const {
    return std::llround(static_cast<double>(count) / seconds);
  }

  Amount DeadZoneOn(const HostDisk& disk, Resource rate) const {
    const Supply* supply = FindResource(*pools.at({Scope::kDisk, disk.id}), rate);
    return supply != nullptr ? DeadZone(*supply, damping) : 0;
  }

  MeteredDisk Metered(const HostDisk& disk) const {
    const auto slack = [&](Resource rate) {
      const double count = static_cast<double>(DeadZoneOn(disk, rate)) * seconds / kSlackParts;
      return static_cast<Amount>(std::min(count, 1e18));
    };
    return {&disk, {slack(kDiskBandwidth), slack(kDiskIops)}};
  }

  template <typename T>
  absl::StatusOr<T> OfAllPods(absl::StatusOr<T> (Cgroups::*read)(const std::string&) const) const {
    if (!machine.cgroups.ok()) return machine.cgroups.status();
    return ((*machine.cgroups).*read)(machine.cgroups->Pods());
  }
};

template <typename T>
std::optional<T> LoadMeter::Checked(const char* type, absl::StatusOr<T> reading) {
  if (reading.ok()) return *std::move(reading);
  conditions_.push_back({type, "Unreadable", Message(reading.status())});
  return std::nullopt;
}

void LoadMeter::Record(const Pass& pass, const Key& key, Amount sample) {
  const auto& [scope, id, resource, unreserved] = key;
  const Supply* supply = FindResource(*pass.pools.at({scope, id}), resource);
  if (supply == nullptr) return;
  dampers_[key].Update(Rounded(sample, resource), DeadZone(*supply, pass.damping), pass.damping);
  Amount& load = latest_[{scope, id, resource}].load;
  load = SaturatingAdd(load, sample);
}

void LoadMeter::RecordExcess(const Pass& pass, const AccountKey& key, const std::string& uid,
                             Amount excess) {
  excess = Rounded(excess, std::get<Resource>(key));
  if (pass.pods.by_pod && excess > 0) latest_[key].excess[uid] = excess;
}

// `unseen` is what pods have reserved, and may be using without being seen to.
void LoadMeter::RecordDoubt(const AccountKey& key, Amount external, Amount unseen) {
  latest_[key].doubt = std::min(external, unseen);
}

// cgroup v1 does not count buffered writes as their pod's, but it does show that pods make some.
bool LoadMeter::PodsWriteUnseen(const Machine& machine) {
  constexpr Amount kNoticeable = 4 << 20;
  constexpr std::chrono::minutes kFlushedWithin{1};
  if (machine.cgroups->v2()) return false;
  if (machine.cgroups->UnwrittenMemory(machine.cgroups->Pods()).value_or(0) > kNoticeable)
    pods_had_unwritten_ = last_;
  return pods_had_unwritten_ && last_ - *pods_had_unwritten_ < kFlushedWithin;
}

void LoadMeter::SampleCpu(const Pass& pass) {
  const auto idle =
      Checked("CpuLoad", ParseFile(pass.machine.host.At("/proc/stat"), ParseIdleTicks));
  const auto pods = Checked("CpuLoad", pass.OfAllPods(&Cgroups::CpuNanoseconds));
  const auto before =
      std::exchange(cpu_, idle ? std::optional(CpuCounters{*idle, pods}) : std::nullopt);
  if (!before || !cpu_ || pods.has_value() != before->pod_nanoseconds.has_value() ||
      pods < before->pod_nanoseconds) {
    intrusions_.clear();
    return;
  }
  // In a capture time stands still, and that is not a machine that is never idle.
  if (!pass.machine.host.root.empty() && *idle == before->idle_ticks && !pods) {
    conditions_.push_back({"CpuLoad", "Unreadable", "the counters in /proc/stat do not move"});
    return;
  }

  // Busy is whatever was not idle, which takes in steal time. The kernel times idleness exactly,
  // where it only samples the other states.
  const auto busy = [&](const IdSet& cpus) {
    Amount sum = 0;
    for (const int cpu : cpus) {
      if (!idle->contains(cpu) || !before->idle_ticks.contains(cpu)) continue;
      const Amount ticks = Excess(idle->at(cpu), before->idle_ticks.at(cpu));
      sum += 1000 - std::min<Amount>(1010, pass.PerSecond(ticks * 1000 / sysconf(_SC_CLK_TCK)));
    }
    return std::max<Amount>(sum, 0);
  };
  const Amount total = busy(pass.machine.topology.cpus);
  const Amount in_pods = pods ? pass.PerSecond(*pods - *before->pod_nanoseconds) / 1'000'000 : 0;
  const Amount outside = Excess(total, in_pods);
  Record(pass, {Scope::kNode, "", kCpu, kExternal}, outside);
  for (const Topology::Numa& numa : pass.machine.topology.numa) {
    Record(pass, {Scope::kNuma, std::to_string(numa.id), kCpu, kExternal},
           total == 0 ? 0 : outside * busy(numa.cpus) / total);
  }
  SampleExclusiveCpus(pass, busy);
}

// No other pod runs on them, so whatever their owner has not used is outside load.
void LoadMeter::SampleExclusiveCpus(const Pass& pass,
                                    absl::FunctionRef<Amount(const IdSet&)> busy) {
  std::map<std::string, Intrusion> before = std::exchange(intrusions_, {});
  for (const PodCharges& pod : pass.pods.charges) {
    if (pod.exclusive_cpus.empty()) continue;
    const absl::StatusOr<Amount> used = pass.machine.cgroups->CpuNanoseconds(pod.cgroup);
    if (!used.ok()) continue;
    Intrusion& intrusion = intrusions_[pod.uid] = std::move(before[pod.uid]);
    const Amount own =
        pass.PerSecond(Excess(*used, std::exchange(intrusion.pod_nanoseconds, *used))) / 1'000'000;
    if (std::exchange(intrusion.cpus, pod.exclusive_cpus) != pod.exclusive_cpus) {
      // The runtime's work while the pod starts is no lasting load.
      intrusion.damper.Update(0, 0, pass.damping);
      continue;
    }
    const Amount zone = DeadZone({kCpu, 1000 * std::ssize(pod.exclusive_cpus)}, pass.damping);
    const Amount outside = Excess(busy(pod.exclusive_cpus), own);
    intrusion.damper.Update(outside > zone ? outside : 0, zone, pass.damping);
  }
}

void LoadMeter::SampleMemory(const Pass& pass) {
  const auto held =
      Checked("MemoryLoad", ParseFile(pass.machine.host.At("/proc/meminfo"), HeldMemory));
  const auto pods = Checked("MemoryLoad", pass.OfAllPods(&Cgroups::Memory));
  if (held) Record(pass, {Scope::kNode, "", kMemory, kExternal}, Excess(*held, pods.value_or(0)));
  SampleNumaMemory(pass, held, pods);
}

// What pods use of the memory that they are charged, and all that spare pods use. Each pod's figure
// is dear to read, so it is kept while that of all pods stays well inside the dead zone.
ByNumaNode LoadMeter::ReservedMemory(const Pass& pass, const ByNumaNode& all_pods) {
  const bool moved = std::any_of(all_pods.begin(), all_pods.end(), [&](const auto& numa) {
    const Supplies* pool = At(pass.pools, std::pair(Scope::kNuma, std::to_string(numa.first)));
    const Supply* memory = pool != nullptr ? FindResource(*pool, kMemory) : nullptr;
    return memory != nullptr && std::abs(numa.second - At(pod_memory_.all_pods, numa.first)) >=
                                    pass.damping.dead_zone.Times(memory->physical) / kSlackParts;
  });
  if (moved || last_ >= pod_memory_.read + kRereadPodMemory) pod_memory_ = {last_, all_pods};

  ByNumaNode reserved;
  for (const PodCharges& pod : pass.pods.charges) {
    const bool has_memory =
        !pod.by_numa_node.empty() && pod.by_numa_node.begin()->second[kMemory] > 0;
    if (!has_memory && !pod.spare && !pass.pods.by_pod) continue;
    const auto [used, unread] = pod_memory_.by_pod.try_emplace(pod.cgroup);
    // It may just have ended.
    if (unread) used->second = CgroupMemory(pass.machine, pod.cgroup).value_or(ByNumaNode{});
    ByNumaNode charged = pod.spare ? used->second : ByNumaNode{};
    for (const auto& [id, charges] : pod.by_numa_node) {
      Amount& sum = charged[HomeOf(pass.machine.topology, id)];
      sum = SaturatingAdd(sum, charges[kMemory]);
    }
    for (const auto& [id, amount] : charged) reserved[id] += std::min(At(used->second, id), amount);
    if (!pass.pods.by_pod) continue;
    for (const auto& [id, amount] : used->second) {
      RecordExcess(pass, {Scope::kNuma, std::to_string(id), kMemory}, pod.uid,
                   Excess(amount, At(charged, id)));
    }
  }
  return reserved;
}

void LoadMeter::SampleNumaMemory(const Pass& pass, std::optional<Amount> all_held,
                                 std::optional<Amount> all_pods) {
  const Machine& machine = pass.machine;
  const std::vector<Topology::Numa>& nodes = machine.topology.numa;
  ByNumaNode pods;
  if (nodes.size() == 1) {
    if (all_pods) pods[nodes[0].id] = *all_pods;
  } else if (machine.cgroups.ok()) {
    pods = Checked("MemoryLoad", pass.OfAllPods(&Cgroups::MemoryByNumaNode)).value_or(ByNumaNode{});
  }
  ByNumaNode held;
  for (const Topology::Numa& numa : nodes) {
    if (HomeOf(machine.topology, numa.id) != numa.id) continue;
    const std::optional<Amount> amount =
        nodes.size() == 1
            ? all_held
            : Checked("MemoryLoad",
                      ParseFile(NumaFolder(machine.host, numa.id) + "/meminfo", HeldMemory));
    if (amount) held[numa.id] = *amount;
  }

  const ByNumaNode reserved = ReservedMemory(pass, pods);
  for (const Topology::Numa& numa : nodes) {
    if (!held.contains(HomeOf(machine.topology, numa.id))) continue;
    const auto record = [&](bool figure, const ByNumaNode& all, const ByNumaNode& less) {
      Record(pass, {Scope::kNuma, std::to_string(numa.id), kMemory, figure},
             Excess(ShareOfHome(machine.topology, numa, all),
                    ShareOfHome(machine.topology, numa, less)));
    };
    record(kExternal, held, pods);
    record(kUnreserved, pods, reserved);
  }
}

// The kernel does not say whose huge pages these are. Those beyond what pinned pods are charged
// belong to unpinned pods or to outside processes.
void LoadMeter::SampleHugePages(const Pass& pass) {
  for (const auto& [id, pages] : pass.machine.huge_pages.by_numa_node) {
    for (const Amounts::Entry& used : pages.used) {
      Amount charged = 0;
      for (const PodCharges& pod : pass.pods.charges) {
        charged = SaturatingAdd(charged, At(pod.by_numa_node, id)[used.resource]);
      }
      Record(pass, {Scope::kNuma, std::to_string(id), used.resource, kUnreserved},
             Excess(used.amount, charged));
    }
  }
}

// The kernel adds up every container for this reading. Pods cannot have done more than the disks
// have, so it is kept while those stay within their slack.
LoadMeter::IoCounters LoadMeter::ReadAllPodsIo(const Pass& pass,
                                               const std::vector<MeteredDisk>& metered,
                                               IoByDevice disks,
                                               const std::optional<IoCounters>& before) {
  const auto is_idle = [&](const MeteredDisk& each) {
    const auto is_counted = [&](const std::string& entry) {
      return before->all_pods.contains(entry);
    };
    return !each.Matters(each.Gain(disks, before->disks_at_pods_read)) &&
           (pass.machine.cgroups->v2() || std::ranges::all_of(each.disk->entries, is_counted));
  };
  if (pass.machine.cgroups.ok() && before && before->pods_read &&
      last_ < *before->pods_read + kRereadPodIo && std::ranges::all_of(metered, is_idle)) {
    return {std::move(disks), before->all_pods, before->pods_read, before->disks_at_pods_read};
  }
  std::optional<IoByDevice> all_pods = Checked("DiskLoad", pass.OfAllPods(&Cgroups::DiskIo));
  if (!all_pods) return {std::move(disks)};
  return {disks, *std::move(all_pods), last_, disks};
}

void LoadMeter::SampleDiskIo(const Pass& pass) {
  const Machine& machine = pass.machine;
  const auto disks =
      Checked("DiskLoad", ParseFile(machine.host.At("/proc/diskstats"), ParseDiskStats));
  const std::optional<IoCounters> before = std::exchange(io_, std::nullopt);
  if (!disks) {
    pod_io_ = {};
    return;
  }
  std::vector<MeteredDisk> metered;
  for (const HostDisk& disk : machine.disks.disks) {
    if (disk.missing.empty() && HasCounters(disk, *disks)) metered.push_back(pass.Metered(disk));
  }
  const IoCounters& now = io_.emplace(ReadAllPodsIo(pass, metered, *disks, before));
  std::vector<PodIoTracker::Change> changes;
  if (machine.cgroups.ok()) {
    changes = pod_io_.Sample(*machine.cgroups, pass.pods, metered, now.all_pods,
                             before ? before->all_pods : now.all_pods);
  }

  for (const HostDisk& disk : machine.disks.disks) {
    if (!disk.missing.empty()) continue;
    if (!HasCounters(disk, *disks)) {
      conditions_.push_back(
          {"DiskLoad", "NoCounters",
           "the kernel has no I/O counters for the disk under " + disk.settings.path});
      continue;
    }
    for (const std::string& entry : disk.entries) {
      if (!now.pods_read || machine.cgroups->v2() || now.all_pods.contains(entry)) continue;
      uncounted_.push_back(entry);
      conditions_.push_back({"DiskLoad", "PodsNotCounted",
                             "cgroup v1 has no count of pods' I/O under " + disk.settings.path +
                                 ", so all of it is taken for outside load"});
    }
    if (before && HasCounters(disk, before->disks)) {
      RecordDiskIo(pass, pass.Metered(disk), *before, now, changes);
    }
  }
}

void LoadMeter::RecordDiskIo(const Pass& pass, const MeteredDisk& metered, const IoCounters& before,
                             const IoCounters& now,
                             const std::vector<PodIoTracker::Change>& changes) {
  const HostDisk& disk = *metered.disk;
  for (const auto& [rate, counter] :
       {std::pair(kDiskBandwidth, &Io::bytes), std::pair(kDiskIops, &Io::operations)}) {
    Amount total = 0;
    for (const std::string& number : disk.block->numbers)
      total += now.disks.at(number).*counter - before.disks.at(number).*counter;
    const Amount pods = metered.Gain(now.all_pods, before.all_pods).*counter;
    // On cgroup v1 a pod takes its count along when it goes, so this sample says nothing.
    if (total < 0 || pods < 0) continue;
    const AccountKey key{Scope::kDisk, disk.id, rate};
    Amount reserved = 0;
    Amount by_spare_pods = 0;
    for (const PodIoTracker::Change& change : changes) {
      const Amount used = pass.PerSecond(metered.Gain(change.now, change.then).*counter);
      const Amount charged = ChargeOn(disk, *change.pod, rate);
      reserved += std::clamp<Amount>(used, 0, charged);
      const Amount excess = Excess(used, charged);
      if (change.pod->spare) by_spare_pods += excess;
      if (change.first || excess == 0) continue;
      if (change.pod->spare) {
        latest_[key].spare_excess[change.pod->uid] = excess;
      } else {
        RecordExcess(pass, key, change.pod->uid, excess);
      }
    }
    // Pods' I/O is counted before the kernel merges it, so it can exceed the disk's own count.
    const Amount external = pass.PerSecond(Excess(total, pods));
    Record(pass, {Scope::kDisk, disk.id, rate, kExternal}, external);
    Record(pass, {Scope::kDisk, disk.id, rate, kUnreserved},
           Excess(pass.PerSecond(std::min(pods, total)), reserved + by_spare_pods));
    if (!now.pods_read ||
        std::ranges::find_first_of(disk.entries, uncounted_) != disk.entries.end()) {
      RecordDoubt(key, external, kUnlimited);
    } else if (external > pass.DeadZoneOn(disk, rate)) {
      Amount charged = 0;
      for (const PodCharges& pod : pass.pods.charges) {
        charged = SaturatingAdd(charged, ChargeOn(disk, pod, rate));
      }
      const Amount idle = Excess(charged, reserved);
      if (idle > 0 && PodsWriteUnseen(pass.machine)) RecordDoubt(key, external, idle);
    }
  }
}

void LoadMeter::SampleDiskSpace(const Pass& pass) {
  for (const HostDisk& disk : pass.machine.disks.disks) {
    if (!disk.space) continue;
    const auto measured = pass.pods.space.find(disk.id);
    const SpaceUse use = measured != pass.pods.space.end()
                             ? measured->second
                             : SpaceUse{.external = Excess(disk.space->size, disk.space->free)};
    Record(pass, {Scope::kDisk, disk.id, kDiskSpace, kExternal}, use.external);
    Record(pass, {Scope::kDisk, disk.id, kDiskSpace, kUnreserved}, use.unreserved);
    Amount unmeasured = 0;
    for (const PodCharges& pod : pass.pods.charges)
      unmeasured = SaturatingAdd(unmeasured, At(pod.unmeasured_space, disk.id));
    RecordDoubt({Scope::kDisk, disk.id, kDiskSpace}, use.external, unmeasured);
    latest_[{Scope::kDisk, disk.id, kDiskSpace}].spare_excess = use.spare_excess;
    for (const auto& [uid, excess] : use.excess)
      RecordExcess(pass, {Scope::kDisk, disk.id, kDiskSpace}, uid, excess);
  }
}

void LoadMeter::Sample(const Machine& machine, const Report& report, const PodUse& pods,
                       const Damping& damping, Time now) {
  Pass pass{machine, pods, damping, {}, std::chrono::duration<double>(now - last_).count()};
  ForEachPool(report, [&](Scope scope, const std::string& id, const Supplies& supplies) {
    pass.pools[{scope, id}] = &supplies;
  });
  std::erase_if(dampers_, [&](const auto& entry) {
    return !pass.pools.contains({std::get<Scope>(entry.first), std::get<std::string>(entry.first)});
  });
  last_ = now;
  latest_.clear();
  conditions_.clear();
  uncounted_.clear();
  SampleCpu(pass);
  SampleDiskIo(pass);
  SampleMemory(pass);
  SampleHugePages(pass);
  SampleDiskSpace(pass);
  // With no figure for the pods, all use was taken for outside use.
  for (auto& [key, reading] : latest_) {
    const Resource resource = std::get<Resource>(key);
    const char* type = resource == kCpu ? "CpuLoad" : "MemoryLoad";
    if (resource.IsNative() && std::ranges::count(conditions_, type, &Condition::type) != 0)
      reading.doubt = reading.load;
  }
}

void LoadMeter::Apply(Report& report) const {
  ForEachPool(report, [&](Scope scope, const std::string& id, Supplies& supplies) {
    for (Supply& supply : supplies) {
      supply.external = At(dampers_, Key{scope, id, supply.resource, kExternal}).value();
      supply.unreserved = At(dampers_, Key{scope, id, supply.resource, kUnreserved}).value();
    }
  });
  for (auto& [uid, own] : report.exclusive) own.external = At(intrusions_, uid).damper.value();
  for (const Condition& condition : conditions_) AddCondition(report, condition);
}

}  // namespace berth::plugin
