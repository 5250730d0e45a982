#include "deviceplugin/enforcer.h"

#include "core/placement/disk_limits.h"
#include "deviceplugin/host/sysfs.h"

namespace berth::plugin {
namespace {

// Long enough for a sandbox, and short enough that a pod stuck pulling an image costs little.
constexpr std::chrono::seconds kPodStart(20);
constexpr std::chrono::seconds kContainerStart(3);
// The kernel changes a cpuset by itself when a CPU goes offline, and tells no watch.
constexpr std::chrono::seconds kVerifyPinAnyway(60);

Pin PinOf(const Outlook& outlook, const Ledger::Entry& entry) {
  Pin pin;
  if (!outlook.report.numa_refusal.empty()) return pin;
  for (const int id : entry.placement.numa_nodes) {
    const Topology::Numa* numa = outlook.machine.topology.Find(id);
    if (numa == nullptr) continue;
    pin.cpus.insert(numa->cpus.begin(), numa->cpus.end());
    if (entry.pod->demand.bind_memory) {
      pin.memory_nodes.insert(numa->memory_nodes.begin(), numa->memory_nodes.end());
    }
  }
  return pin;
}

std::vector<DeviceLimit> LimitsOf(const Outlook& outlook, const Node& node,
                                  const Ledger::Entry& entry) {
  std::vector<DeviceLimit> limits;
  for (const DiskLimit& ceiling : DiskLimits(node, entry.pod->demand, entry.placement)) {
    const HostDisk* disk = outlook.machine.disks.Find(ceiling.disk);
    // A pod goes on using a disk that was unmounted or taken out of the configuration.
    if (disk == nullptr || disk->pulled) continue;
    for (const std::string& device : disk->entries) {
      // With the switch off, limits that were written before are lifted.
      limits.push_back(outlook.profile.disk_limits
                           ? DeviceLimit{device, ceiling.bytes_per_second, ceiling.iops}
                           : DeviceLimit{device});
    }
  }
  return limits;
}

}  // namespace

Enforcer::Tracked& Enforcer::Track(const Outlook& outlook, const Node& node,
                                   const Ledger::Entry& entry) {
  Pin pin;
  std::vector<DeviceLimit> limits;
  if (outlook.report.mode == Mode::kEnforce) {
    pin = PinOf(outlook, entry);
    limits = LimitsOf(outlook, node, entry);
  }
  Tracked& tracked = tracked_[entry.pod->kubelet_uid];
  // A limit on a disk that the pod is no longer charged on would stay for good.
  for (const DeviceLimit& old : tracked.limits) {
    if (outlook.report.mode == Mode::kEnforce && old != DeviceLimit{old.device} &&
        std::none_of(limits.begin(), limits.end(),
                     [&](const DeviceLimit& limit) { return limit.device == old.device; })) {
      limits.push_back({old.device});
    }
  }
  if (pin != tracked.pin || limits != tracked.limits) {
    tracked = {.pin = std::move(pin), .limits = std::move(limits)};
    if (entry.pod->phase == kube::Pod::Phase::kPending)
      tracked.starting_until = Clock::now() + kPodStart;
  } else if (tracked.pod && tracked.pod->phase != entry.pod->phase) {
    tracked.starting_until = std::min(tracked.starting_until, Clock::now() + kContainerStart);
  }
  tracked.pod = entry.pod;
  return tracked;
}

void Enforcer::Apply(Tracked& tracked) {
  if (tracked.pin.cpus.empty() && tracked.limits.empty()) return;
  const kube::Pod& pod = *tracked.pod;
  if (!cgroups_.ok()) tracked.cgroup.reset();
  if (cgroups_.ok() && !tracked.cgroup) tracked.cgroup = cgroups_->OfPod(pod.kubelet_uid);
  if (!tracked.cgroup) return;

  const absl::StatusOr<bool> pinned = ApplyPin(*cgroups_, *tracked.cgroup, tracked.pin);
  const absl::StatusOr<bool> limited = ApplyLimits(*cgroups_, *tracked.cgroup, tracked.limits);
  if ((!pinned.ok() || !limited.ok()) && !cgroups_->OfPod(pod.kubelet_uid)) {
    tracked.cgroup.reset();  // The pod has just ended.
    tracked.applied = false;
    return;
  }
  // While a pod starts, the kubelet and the runtime are still setting its cgroups up.
  const bool running = pod.phase == kube::Pod::Phase::kRunning && !pod.deleting &&
                       Clock::now() >= tracked.starting_until;
  if (running && tracked.applied && pinned.value_or(false)) {
    observers_.drift_repairs("pin");
    observers_.Tell(pod, "DriftRepaired", "something changed the pod's cpuset; it is pinned again");
  }
  if (running && tracked.applied && limited.value_or(false)) {
    observers_.drift_repairs("disk_limit");
    // On cgroup v1 every new container needs its limit, and that is no news.
    if (cgroups_->v2()) {
      observers_.Tell(pod, "DriftRepaired",
                      "something changed the pod's io.max; it is limited again");
    }
  }
  if (running && !pinned.ok()) observers_.Tell(pod, "PinFailed", Message(pinned.status()));
  tracked.pinned = pinned.status();
  tracked.limited = limited.status();
  tracked.applied = pinned.ok() && limited.ok();
}

// On cgroup v2 a pod has three files to read. On v1 it has a dozen, so there they are read again
// only after something has been written or made beside them.
void Enforcer::Verify(Tracked& tracked) {
  if (!tracked.applied || !tracked.cgroup || !cgroups_.ok() || cgroups_->v2()) {
    return Apply(tracked);
  }
  const std::string& uid = tracked.pod->kubelet_uid;
  const Clock::time_point now = Clock::now();
  const bool quiet = tracked.verified && watch_.IsQuiet(uid);
  if (quiet && now < *tracked.verified + kVerifyPinAnyway) return;
  tracked.verified = now;
  if (quiet && HasPin(*cgroups_, *tracked.cgroup, tracked.pin)) return;
  watch_.Forget(uid);
  if (!tracked.pin.cpus.empty()) watch_.Add(uid, cgroups_->Folder("cpuset", *tracked.cgroup));
  if (!tracked.limits.empty()) {
    const std::string folder = cgroups_->Folder("blkio", *tracked.cgroup) + "/";
    watch_.Add(uid, folder);
    for (const std::string& container : Subfolders(folder)) watch_.Add(uid, folder + container);
  }
  Apply(tracked);
}

absl::Status Enforcer::BeforeStart(const Outlook& outlook, const Node& node,
                                   const Ledger::Entry& entry) {
  const std::lock_guard lock(mutex_);
  cgroups_ = outlook.machine.cgroups;
  Tracked& tracked = Track(outlook, node, entry);
  tracked.starting_until = std::max(tracked.starting_until, Clock::now() + kContainerStart);
  Apply(tracked);
  if (tracked.pin.cpus.empty()) return absl::OkStatus();
  BERTH_RETURN_IF_ERROR(cgroups_.status());
  if (!tracked.cgroup) return absl::NotFoundError("the pod has no cgroup");
  if (tracked.pinned.ok()) return absl::OkStatus();
  observers_.Tell(*entry.pod, "PinFailed", Message(tracked.pinned));
  return absl::InternalError(Message(tracked.pinned));
}

std::map<std::string, std::string> Enforcer::Reconcile(const Outlook& outlook, const Ledger& ledger,
                                                       bool verify) {
  const std::lock_guard lock(mutex_);
  cgroups_ = outlook.machine.cgroups;
  std::map<std::string, std::string> unenforced;
  std::set<std::string_view> live;
  if (verify) watch_.Poll();
  for (const Ledger::Entry& entry : ledger.entries) {
    live.insert(entry.pod->kubelet_uid);
    // The ledger may be older than an assignment that BeforeStart() has acted on.
    if (!entry.settled) continue;
    Tracked& tracked = Track(outlook, ledger.node, entry);
    if (verify || !tracked.applied) Verify(tracked);
    if (entry.pod->phase != kube::Pod::Phase::kRunning || entry.pod->deleting) continue;
    absl::Status status = Within("pin", tracked.pinned);
    status.Update(Within("disk limit", tracked.limited));
    if (!tracked.cgroup && !cgroups_.ok() &&
        (!tracked.pin.cpus.empty() || !tracked.limits.empty())) {
      status = cgroups_.status();
    }
    if (!status.ok()) unenforced[entry.pod->uid] = Message(status);
  }
  std::erase_if(tracked_, [&](const auto& entry) {
    if (!live.contains(entry.first)) watch_.Forget(entry.first);
    return !live.contains(entry.first);
  });
  return unenforced;
}

bool Enforcer::WatchStartingPods() {
  const std::lock_guard lock(mutex_);
  bool any = false;
  watch_.Poll();
  const Clock::time_point now = Clock::now();
  for (auto& [uid, tracked] : tracked_) {
    if (now >= tracked.starting_until) continue;
    any = true;
    Verify(tracked);
  }
  return any;
}

}  // namespace berth::plugin
