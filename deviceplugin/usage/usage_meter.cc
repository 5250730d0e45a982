#include "deviceplugin/usage/usage_meter.h"

#include "deviceplugin/report/pod_io.h"

namespace berth::plugin {
namespace {

constexpr std::chrono::minutes kFollowFor(5);

Amount InMilliseconds(Clock::duration time) { return time / std::chrono::milliseconds(1); }

template <typename T>
std::optional<T> IfRead(absl::StatusOr<T> reading) {
  return reading.ok() ? std::optional(*std::move(reading)) : std::nullopt;
}

std::optional<Amount> Divided(std::optional<Amount> amount, Amount divisor) {
  return amount ? std::optional(*amount / divisor) : std::nullopt;
}

void MeasurePodMemory(const Machine& machine, const std::string& cgroup, Resource memory,
                      Usages& usages) {
  const Cgroups& cgroups = *machine.cgroups;
  const std::optional<Amount> total = IfRead(cgroups.Memory(cgroup));
  Usage& whole = UsageOf(usages, Scope::kNode, "", memory);
  whole.used = total;
  whole.throttled_ms = Divided(IfRead(cgroups.MemoryStallMicroseconds(cgroup)), 1000);

  // With one NUMA node the kernel may have no file for it.
  const std::vector<Topology::Numa>& nodes = machine.topology.numa;
  const ByNumaNode by_node = nodes.size() == 1 && total
                                 ? ByNumaNode{{nodes[0].id, *total}}
                                 : cgroups.MemoryByNumaNode(cgroup).value_or(ByNumaNode{});
  for (const auto& [id, bytes] : by_node) {
    const std::string pool = std::to_string(id);
    if (FindUsage(usages, Scope::kNuma, pool, memory) != nullptr || (bytes > 0 && nodes.size() > 1))
      UsageOf(usages, Scope::kNuma, pool, memory).used = bytes;
  }
}

void MeasureScratchSpace(const Snapshot& snapshot, const PlacedPod& placed, Usages& usages) {
  for (const std::string& disk : placed.placement.disks) {
    Usage& space = UsageOf(usages, Scope::kDisk, disk, kDiskSpace);
    const auto measured = snapshot.scratch.find(disk);
    if (measured == snapshot.scratch.end()) continue;
    const auto folder = measured->second->by_owner.find(placed.pod->kubelet_uid);
    if (folder != measured->second->by_owner.end()) space.used = folder->second.bytes;
  }
}

}  // namespace

Amount UsageMeter::Total::Update(Amount counter) {
  const Amount gain = Excess(counter, std::exchange(last, counter));
  sum = SaturatingAdd(sum, gain);
  return gain;
}

absl::Status UsageMeter::CheckLimits(const Machine& machine, const PodCgroupSpec& spec,
                                     History& history) {
  absl::Status all;
  for (const HostDisk& disk : machine.disks.disks) {
    absl::Status status;
    const DeviceLimit* wanted = nullptr;
    for (const DeviceLimit& limit : spec.limits) {
      if (!disk.entries.contains(limit.device)) continue;
      wanted = &limit;
      status.Update(CheckLimit(*machine.cgroups, history.cgroup, limit));
    }
    all.Update(status);
    if (wanted == nullptr || !status.ok()) continue;
    if (wanted->bytes_per_second != kUnlimited)
      history.rates[{disk.id, kDiskBandwidth}].limit = wanted->bytes_per_second;
    if (wanted->iops != kUnlimited) history.rates[{disk.id, kDiskIops}].limit = wanted->iops;
  }
  if (!spec.unlimited.empty()) all.Update(absl::FailedPreconditionError(spec.unlimited));
  return all;
}

bool UsageMeter::ReadIo(const Machine& machine, History& history, Clock::time_point now) {
  const absl::StatusOr<DirectedIo> io = machine.cgroups->DiskIoByDirection(history.cgroup);
  if (!io.ok()) return false;
  const Clock::duration elapsed = now - history.io_read.value_or(now);
  history.io_read = now;
  for (const HostDisk& disk : machine.disks.disks) {
    if (!disk.block) continue;
    const Io reads = MeteredDisk{&disk}.Gain(io->reads, {});
    const Io writes = MeteredDisk{&disk}.Gain(io->writes, {});
    for (const auto& [rate, counter] :
         {std::pair(kDiskBandwidth, &Io::bytes), std::pair(kDiskIops, &Io::operations)}) {
      if (reads == Io{} && writes == Io{} && !history.rates.contains({disk.id, rate})) continue;
      RateMeter& meter = history.rates[{disk.id, rate}];
      const Amount most =
          std::max(meter.reads.Update(reads.*counter), meter.writes.Update(writes.*counter));
      if (!meter.limit) continue;
      const double allowed =
          static_cast<double>(*meter.limit) * std::chrono::duration<double>(elapsed).count();
      if (static_cast<double>(most) >= kAtLimit * allowed) meter.throttled += elapsed;
    }
  }
  return true;
}

PodUsage UsageMeter::MeasurePod(const Snapshot& snapshot, const Node& node, const PlacedPod& placed,
                                const PodCgroupSpec* spec, History& history,
                                Clock::time_point now) {
  const Machine& machine = snapshot.survey->machine;
  const Cgroups& cgroups = *machine.cgroups;
  const kube::Pod& pod = *placed.pod;
  PodUsage measured{pod.ns, pod.name, pod.uid, ReservationsOf(node, pod.demand, placed.placement)};
  Usages& usages = measured.usages;

  for (auto& [key, meter] : history.rates) meter.limit.reset();
  if (spec == nullptr) {
    measured.not_in_force = "the node has not placed the pod yet";
  } else {
    absl::Status status = spec->pin_withheld
                              ? absl::UnavailableError(snapshot.survey->managers_unknown)
                              : CheckPin(cgroups, history.cgroup, spec->pin);
    status = Within("pin", status);
    if (!spec->too_few_cores.empty())
      status.Update(absl::FailedPreconditionError(spec->too_few_cores));
    status.Update(Within("disk limit", CheckLimits(machine, *spec, history)));
    if (spec->caps) status.Update(Within("caps", CheckCaps(cgroups, history.cgroup, *spec->caps)));
    measured.not_in_force = Message(status);
  }

  Usage& cpu = UsageOf(usages, Scope::kNode, "", pod.demand.NameOf(kCpu));
  cpu.used = Divided(IfRead(cgroups.CpuNanoseconds(history.cgroup)), 1'000'000);
  if (const std::optional<Amount> time = IfRead(cgroups.CpuThrottledMicroseconds(history.cgroup))) {
    history.cpu_throttled.Update(*time);
    cpu.throttled_ms = history.cpu_throttled.sum / 1000;
  }
  MeasurePodMemory(machine, history.cgroup, pod.demand.NameOf(kMemory), usages);
  MeasureScratchSpace(snapshot, placed, usages);

  if (!ReadIo(machine, history, now)) return measured;
  for (Usage& usage : usages) {
    const HostDisk* disk = usage.resource.IsDiskRate() ? machine.disks.Find(usage.pool) : nullptr;
    if (disk != nullptr && disk->block) usage.used = 0;
  }
  for (const auto& [key, meter] : history.rates) {
    if (machine.disks.Find(key.first) == nullptr) continue;
    Usage& usage = UsageOf(usages, Scope::kDisk, key.first, key.second);
    usage.used = SaturatingAdd(meter.reads.sum, meter.writes.sum);
    usage.limit = meter.limit;
    if (meter.limit) usage.throttled_ms = InMilliseconds(meter.throttled);
  }
  return measured;
}

std::shared_ptr<const NodeUsage> UsageMeter::Measure(const Snapshot& snapshot,
                                                     Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (measured_ && now < *measured_ + kFreshFor) return latest_;
  measured_ = now;
  latest_.reset();
  NodeUsage usage{.at_ms = InMilliseconds(now.time_since_epoch())};
  std::map<std::string, History> before = std::exchange(histories_, {});
  if (snapshot.survey && snapshot.survey->machine.cgroups.ok()) {
    const Accounting accounting = AccountFor(snapshot, snapshot.LivePods());
    const CgroupPlan plan = PlanCgroups(*snapshot.survey, accounting);
    for (const PlacedPod& placed : accounting.pods) {
      const std::string& uid = placed.pod->kubelet_uid;
      std::optional<std::string> cgroup = snapshot.survey->machine.cgroups->OfPod(uid);
      if (!cgroup) continue;
      History& history = histories_[uid] = std::move(before[uid]);
      history.cgroup = *std::move(cgroup);
      const auto spec = plan.pods.find(uid);
      usage.pods.push_back(MeasurePod(snapshot, accounting.node, placed,
                                      spec != plan.pods.end() ? &spec->second : nullptr, history,
                                      now));
    }
  }
  return latest_ = std::make_shared<const NodeUsage>(std::move(usage));
}

void UsageMeter::FollowBusyPods(const MachineSurvey& survey, Clock::time_point now) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || !measured_ || now > *measured_ + kFollowFor || !survey.machine.cgroups.ok()) return;
  const Cgroups& cgroups = *survey.machine.cgroups;
  const absl::StatusOr<IoByDevice> all = cgroups.DiskIo(cgroups.Pods());
  const bool quiet = std::exchange(io_of_all_pods_, all) == all && all.ok();
  const Clock::time_point quiet_since = std::exchange(followed_, now);
  for (auto& [uid, history] : histories_) {
    const auto has_limit = [](const auto& rate) { return rate.second.limit.has_value(); };
    if (!history.io_read || std::ranges::none_of(history.rates, has_limit)) continue;
    if (quiet && *history.io_read >= quiet_since) {
      history.io_read = now;
    } else if (now >= *history.io_read + std::chrono::seconds(2)) {
      // The kernel lets I/O through in slices of up to 100 ms, which a shorter interval would show.
      ReadIo(survey.machine, history, now);
    }
  }
}

}  // namespace berth::plugin
