#include "deviceplugin/enforcement/enforcer.h"

#include "deviceplugin/host/sysfs.h"
#include "support/periodic.h"

namespace berth::plugin {
namespace {

// How long a new pod's cgroups are watched closely. That is long enough for a sandbox to come up,
// and short enough that a pod which is stuck pulling an image costs little.
constexpr std::chrono::seconds kPodStart(20);
constexpr std::chrono::seconds kContainerStart(3);
// The kernel changes a cpuset by itself when a CPU goes offline, and drops a limit along with its
// device. inotify reports neither.
constexpr std::chrono::seconds kVerifyAnyway(60);
// So that a program which keeps writing its own cpuset cannot keep a CPU busy.
constexpr std::chrono::milliseconds kLeastBetweenRepairs(5);

}  // namespace

void Enforcer::PodState::Update(PodCgroupSpec wanted) {
  // Lift the limit on a disk that the pod is not charged on any more, or it would stay for good.
  for (const DeviceLimit& old : spec.limits) {
    if (wanted.enforced && old != DeviceLimit{old.device} &&
        std::ranges::count(wanted.limits, old.device, &DeviceLimit::device) == 0) {
      wanted.limits.push_back({old.device});
    }
  }
  if (wanted.pin != spec.pin || wanted.limits != spec.limits || wanted.caps != spec.caps) {
    *this = {};
    if (wanted.pod->phase == kube::Pod::Phase::kPending) starting_until = Clock::now() + kPodStart;
  } else if (spec.pod && spec.pod->phase != wanted.pod->phase) {
    starting_until = std::min(starting_until, Clock::now() + kContainerStart);
  }
  spec = std::move(wanted);
}

absl::Status Enforcer::PodState::InForce(const absl::StatusOr<Cgroups>& cgroups) const {
  if (!cgroup && !cgroups.ok() && !WantsNothing()) return cgroups.status();
  BERTH_RETURN_IF_ERROR(Within("pin", pinned));
  if (!spec.too_few_cores.empty()) return absl::FailedPreconditionError(spec.too_few_cores);
  if (!spec.unlimited.empty())
    return absl::FailedPreconditionError("disk limit: " + spec.unlimited);
  BERTH_RETURN_IF_ERROR(Within("caps", capped));
  return Within("disk limit", limited);
}

std::shared_ptr<Enforcer::LockedPod> Enforcer::Find(const std::string& uid) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<LockedPod>& pod = pods_[uid];
  if (!pod) pod = std::make_shared<LockedPod>();
  return pod;
}

// With an empty `message`, the repair is only counted.
void Enforcer::NoteRepair(const kube::Pod& pod, const char* kind, std::string_view message) {
  recorder_.drift_repairs(kind);
  if (!message.empty()) recorder_.record(PodWarning(pod, "DriftRepaired", std::string(message)));
}

void Enforcer::Write(const absl::StatusOr<Cgroups>& cgroups, PodState& pod) {
  if (pod.WantsNothing()) return;
  const kube::Pod& object = *pod.spec.pod;
  if (!cgroups.ok()) pod.cgroup.reset();
  if (cgroups.ok() && !pod.cgroup) pod.cgroup = cgroups->OfPod(object.kubelet_uid);
  if (!pod.cgroup) return;
  if (cgroups->v2()) {
    // Every time, since the files are new ones after their controller was taken away and given
    // back.
    const std::string folder = cgroups->Folder("", *pod.cgroup);
    for (const char* file : {"/cpuset.cpus", "/cpuset.mems", "/io.max"})
      alarm_.Add(object.kubelet_uid, folder + file);
    for (const char* file : {"/cpu.idle", "/cpu.max", "/memory.max"}) {
      if (pod.spec.caps) alarm_.Add(object.kubelet_uid, folder + file);
    }
  }

  const absl::StatusOr<bool> capped =
      pod.spec.caps ? ApplyCaps(*cgroups, *pod.cgroup, *pod.spec.caps) : false;
  absl::StatusOr<bool> pinned =
      fence_.Pin(*cgroups, object.kubelet_uid, *pod.cgroup, pod.spec.pin.cpus);
  if (pinned.ok()) {
    // Outside the fence's lock, since the kernel may move pages for a long time.
    const absl::StatusOr<bool> bound =
        ApplyPin(*cgroups, *pod.cgroup, {.memory_nodes = pod.spec.pin.memory_nodes});
    if (!bound.ok() || *bound) pinned = bound;
  }
  const absl::StatusOr<bool> limited = ApplyLimits(*cgroups, *pod.cgroup, pod.spec.limits);
  const bool all_written = pinned.ok() && limited.ok() && capped.ok();
  if (!all_written && !cgroups->OfPod(object.kubelet_uid)) {
    pod.cgroup.reset();  // The pod has just ended.
    pod.applied = false;
    return;
  }
  // While a pod starts, the kubelet and the runtime are still setting its cgroups up.
  const bool running = object.phase == kube::Pod::Phase::kRunning && !object.deleting &&
                       Clock::now() >= pod.starting_until;
  if (running && pod.applied) {
    if (pinned.value_or(false))
      NoteRepair(object, "pin", "something changed the pod's cpuset; it is pinned again");
    // On cgroup v1 every new container needs its limit written, which is worth no Event.
    if (limited.value_or(false)) {
      NoteRepair(object, "disk_limit",
                 cgroups->v2() ? "something changed the pod's io.max; it is limited again" : "");
    }
    if (capped.value_or(false))
      NoteRepair(object, "spare_caps", "something changed the spare pod's caps; it yields again");
  }
  if (running && !pinned.ok()) {
    recorder_.record(PodWarning(object, "PinFailed", Message(pinned.status())));
  }
  pod.pinned = pinned.status();
  pod.limited = limited.status();
  pod.capped = capped.status();
  pod.applied = all_written;
}

// A pod has three files to read on cgroup v2 and a dozen on v1, so they are read again only after
// inotify has reported a write or a new container.
void Enforcer::Verify(const absl::StatusOr<Cgroups>& cgroups, PodState& pod) {
  if (!pod.applied || !pod.cgroup || !cgroups.ok()) return Write(cgroups, pod);
  const std::string& uid = pod.spec.pod->kubelet_uid;
  const Clock::time_point now = Clock::now();
  const bool quiet = pod.verified && watch_.IsQuiet(uid);
  if (quiet && now < *pod.verified + kVerifyAnyway) return;
  pod.verified = now;
  if (quiet && cgroups->v2()) return Write(cgroups, pod);
  if (quiet && HasPin(*cgroups, *pod.cgroup, pod.spec.pin)) return;
  watch_.Forget(uid);
  if (cgroups->v2()) {
    // The files also start afresh when the cgroup is made again, and when its parent takes a
    // controller away and gives it back.
    const std::string folder = cgroups->Folder("", *pod.cgroup);
    watch_.Add(uid, folder);
    watch_.AddShared(uid, folder.substr(0, folder.rfind('/')));
    return Write(cgroups, pod);
  }
  if (!pod.spec.pin.cpus.empty()) watch_.Add(uid, cgroups->Folder("cpuset", *pod.cgroup));
  for (const char* controller : {"cpu", "memory"}) {
    if (pod.spec.caps) watch_.Add(uid, cgroups->Folder(controller, *pod.cgroup));
  }
  if (!pod.spec.limits.empty()) {
    const std::string folder = cgroups->Folder("blkio", *pod.cgroup) + "/";
    watch_.Add(uid, folder);
    for (const std::string& container : Subfolders(folder)) watch_.Add(uid, folder + container);
  }
  Write(cgroups, pod);
}

absl::Status Enforcer::ApplyBeforeStart(const absl::StatusOr<Cgroups>& cgroups,
                                        const FencePlan& fence, const PodCgroupSpec& spec) {
  if (spec.exclusive && cgroups.ok()) {
    if (absl::Status status = fence_.Apply(*cgroups, fence, /*complete=*/false); !status.ok()) {
      recorder_.record(PodWarning(*spec.pod, "PinFailed", Message(status)));
      return absl::InternalError(Message(status));
    }
  }
  const std::shared_ptr<LockedPod> locked = Find(spec.pod->kubelet_uid);
  const std::lock_guard lock(locked->mutex);
  PodState& pod = locked->state;
  pod.Update(spec);
  pod.starting_until = std::max(pod.starting_until, Clock::now() + kContainerStart);
  Write(cgroups, pod);
  if (spec.pin.cpus.empty()) return absl::OkStatus();
  BERTH_RETURN_IF_ERROR(cgroups.status());
  if (!pod.cgroup) return absl::NotFoundError("the pod has no cgroup");
  if (pod.pinned.ok()) return absl::OkStatus();
  recorder_.record(PodWarning(*spec.pod, "PinFailed", Message(pod.pinned)));
  return absl::InternalError(Message(pod.pinned));
}

void Enforcer::RepairAtOnce(const std::function<absl::StatusOr<Cgroups>()>& cgroups,
                            const std::stop_token& stop) {
  std::set<std::string> written;
  do {
    written.merge(alarm_.Written(written.empty(), stop));
    const absl::StatusOr<Cgroups> current = cgroups();
    std::erase_if(written, [&](const std::string& uid) {
      std::unique_lock map_lock(mutex_);
      const auto found = pods_.find(uid);
      if (found == pods_.end()) return true;
      const std::shared_ptr<LockedPod> locked = found->second;
      map_lock.unlock();
      const std::unique_lock lock(locked->mutex, std::try_to_lock);
      if (lock) Write(current, locked->state);
      return lock.owns_lock();
    });
  } while (SleepFor(kLeastBetweenRepairs, stop));
}

std::map<std::string, std::string> Enforcer::Apply(const absl::StatusOr<Cgroups>& cgroups,
                                                   const CgroupPlan& plan, bool verify) {
  const absl::Status fenced =
      cgroups.ok() ? fence_.Apply(*cgroups, plan.fence, /*complete=*/true) : absl::OkStatus();
  if (verify) watch_.Poll();
  std::map<std::string, std::string> before = std::exchange(unenforced_, {});
  for (const auto& [uid, spec] : plan.pods) {
    const std::shared_ptr<LockedPod> locked = Find(uid);
    const std::unique_lock lock(locked->mutex, std::try_to_lock);
    if (!lock) {
      unenforced_.insert(before.extract(spec.pod->uid));
      continue;
    }
    PodState& pod = locked->state;
    if (pod.spec != spec) pod.Update(spec);
    if (verify || !pod.applied) Verify(cgroups, pod);
    if (spec.pod->phase != kube::Pod::Phase::kRunning || spec.pod->deleting) continue;
    absl::Status status = pod.InForce(cgroups);
    if (spec.exclusive) status.Update(fenced);
    if (!status.ok()) unenforced_[spec.pod->uid] = Message(status);
  }

  // An undecided pod is kept, since the plan may be older than a call to ApplyBeforeStart().
  std::vector<std::string> ended;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [uid, pod] : pods_) {
      if (!plan.pods.contains(uid) && !plan.undecided.contains(uid)) ended.push_back(uid);
    }
    for (const std::string& uid : ended) pods_.erase(uid);
  }
  for (const std::string& uid : ended) {
    watch_.Forget(uid);
    alarm_.Forget(uid);
  }
  return unenforced_;
}

bool Enforcer::WatchStartingPods(const absl::StatusOr<Cgroups>& cgroups) {
  std::vector<std::shared_ptr<LockedPod>> all;
  {
    const std::lock_guard lock(mutex_);
    all.reserve(pods_.size());
    for (const auto& [uid, pod] : pods_) all.push_back(pod);
  }
  watch_.Poll();
  const Clock::time_point now = Clock::now();
  bool any = false;
  for (const std::shared_ptr<LockedPod>& pod : all) {
    const std::unique_lock lock(pod->mutex, std::try_to_lock);
    if (lock && now >= pod->state.starting_until) continue;
    any = true;
    if (lock) Verify(cgroups, pod->state);
  }
  return any;
}

}  // namespace berth::plugin
