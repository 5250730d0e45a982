#include "deviceplugin/enforcement/cpu_fence.h"

#include "deviceplugin/host/sysfs.h"
#include "support/periodic.h"

namespace berth::plugin {
namespace {

// For changes that inotify does not report, such as a CPU that goes offline.
constexpr std::chrono::seconds kSweepAnyway(60);
// So that a program which keeps writing a cpuset cannot keep a CPU busy.
constexpr std::chrono::milliseconds kLeastBetweenSweeps(2);

// A cgroup with an empty cpuset has its parent's, which are `inherited`.
absl::StatusOr<IdSet> CpusOfCgroup(const std::string& folder, const IdSet& inherited) {
  BERTH_ASSIGN_OR_RETURN(IdSet cpus, ParseFile(folder + "/cpuset.cpus", ParseIdList));
  return cpus.empty() ? inherited : cpus;
}

// A cgroup that has just been removed, or is still without the controller, has no process.
absl::Status UnlessAbsent(const std::string& folder, const absl::Status& status) {
  return status.ok() || Exists(folder + "/cpuset.cpus") ? status : absl::OkStatus();
}

}  // namespace

IdSet FencePlan::Allowed(const std::string& uid, IdSet wanted, const IdSet& otherwise) const {
  for (const auto& [owner, exclusive] : owners) {
    if (owner != uid) wanted = Without(std::move(wanted), exclusive);
  }
  return wanted.empty() ? otherwise : wanted;
}

CpuFence::CpuFence(std::string state_file)
    : state_file_(std::move(state_file), Durability::kProcessCrash),
      raised_(!state_file_.Read().value_or("").empty()) {}

bool CpuFence::raised() const {
  const std::lock_guard lock(mutex_);
  return raised_;
}

void CpuFence::SaveState() {
  state_file_.Save([this] {
    IdSet all;
    for (const auto& [uid, cpus] : plan_.owners) all.insert(cpus.begin(), cpus.end());
    return raised_ ? FormatIdList(all) + "\n" : "";
  });
}

absl::Status CpuFence::SweepPod(const std::string& uid, const std::string& group,
                                const IdSet& of_parent, bool widen) {
  const std::string folder = cgroups_->Folder("cpuset", group);
  alarm_.Add(uid, folder + "/cpuset.cpus");
  const absl::StatusOr<IdSet> held = CpusOfCgroup(folder, of_parent);
  if (!held.ok()) return UnlessAbsent(folder, held.status());
  const IdSet shared = plan_.Allowed(uid, of_parent, of_parent);
  const IdSet cpus =
      widen && !plan_.pinned.contains(uid) ? shared : plan_.Allowed(uid, *held, shared);
  if (cpus == *held) return absl::OkStatus();
  return UnlessAbsent(folder, ApplyPin(*cgroups_, group, {cpus}).status());
}

// cgroup v1 wants each child within its parent at all times, so the parent is widened before its
// pods are, and narrowed after them.
absl::Status CpuFence::SweepParent(const std::string& parent, const IdSet& all, bool widen,
                                   std::set<std::string>& seen) {
  const std::string folder = cgroups_->Folder("cpuset", parent);
  seen.insert(parent);
  alarm_.AddFolder(parent, folder);
  for (const char* file : {"/cpuset.cpus", "/cgroup.subtree_control"})
    alarm_.Add(parent, folder + file);
  const std::map<std::string, std::string> pods = cgroups_->PodsIn(parent);
  absl::Status status;
  IdSet wanted = all;
  IdSet current = all;
  const auto set_parent = [&](const IdSet& cpus) {
    if (std::exchange(current, cpus) != cpus)
      status.Update(
          UnlessAbsent(folder, WriteExistingFile(folder + "/cpuset.cpus", FormatIdList(cpus))));
  };
  if (parent != cgroups_->Pods()) {
    current = CpusOfCgroup(folder, all).value_or(all);
    wanted = plan_.Allowed("", widen ? all : current, plan_.Allowed("", all, all));
    for (const auto& [uid, cpus] : plan_.owners) {
      if (pods.contains(uid)) wanted.merge(Common(cpus, all));
    }
    IdSet both = current;
    both.insert(wanted.begin(), wanted.end());
    set_parent(both);
  }
  for (const auto& [uid, group] : pods) {
    seen.insert(uid);
    status.Update(SweepPod(uid, group, wanted, widen));
  }
  set_parent(wanted);
  return status;
}

absl::Status CpuFence::Sweep(bool widen) {
  const std::string root = cgroups_->Folder("cpuset", cgroups_->Pods());
  const IdSet all = Common(CpusOfCgroup(root, plan_.cpus).value_or(plan_.cpus), plan_.cpus);
  absl::Status status;
  std::set<std::string> seen;
  // On cgroup v1, a pod that the kubelet makes meanwhile keeps its parent from being narrowed.
  for (int attempt = 0; attempt == 0 || (!status.ok() && attempt < 3); ++attempt) {
    status = absl::OkStatus();
    for (const std::string& parent : cgroups_->PodParents())
      status.Update(SweepParent(parent, all, widen, seen));
  }
  for (const std::string& owner : std::exchange(watched_, seen)) {
    if (!seen.contains(owner)) alarm_.Forget(owner);
  }
  if (!status.ok()) verified_.reset();
  return Within("move other pods off the exclusive CPUs", status);
}

absl::Status CpuFence::Apply(const Cgroups& cgroups, const FencePlan& plan, bool complete) {
  const std::lock_guard lock(mutex_);
  if (!raised_ && plan.owners.empty()) return absl::OkStatus();
  const auto now = std::chrono::steady_clock::now();
  if (complete && plan == plan_ && verified_ && now < *verified_ + kSweepAnyway)
    return absl::OkStatus();
  cgroups_ = cgroups;
  const bool is_newest = plan.decided_at >= plan_.decided_at;
  if (is_newest && (complete || plan.owners != plan_.owners)) plan_ = plan;
  raised_ = true;
  SaveState();
  verified_.reset();
  const bool widen = complete && is_newest && !plan.on_hold;
  BERTH_RETURN_IF_ERROR(Sweep(widen));
  if (!widen) return absl::OkStatus();
  verified_ = now;
  if (!plan_.owners.empty() || plan_.any_undecided) return absl::OkStatus();
  for (const std::string& owner : std::exchange(watched_, {})) alarm_.Forget(owner);
  raised_ = false;
  SaveState();
  return absl::OkStatus();
}

absl::StatusOr<bool> CpuFence::Pin(const Cgroups& cgroups, const std::string& uid,
                                   const std::string& group, const IdSet& cpus) {
  std::unique_lock lock(mutex_);
  if (!raised_) {
    lock.unlock();
    absl::StatusOr<bool> wrote = ApplyPin(cgroups, group, {cpus});
    lock.lock();
    if (!raised_) return wrote;
  }
  return ApplyPin(cgroups, group, {plan_.Allowed(uid, cpus, cpus)});
}

void CpuFence::Guard(const std::stop_token& stop) {
  do {
    alarm_.Written(/*wait=*/true, stop);
    const std::lock_guard lock(mutex_);
    // After a failure, the next Apply() sweeps again and reports it.
    if (raised_ && cgroups_) Sweep(/*widen=*/false).IgnoreError();
  } while (SleepFor(kLeastBetweenSweeps, stop));
}

}  // namespace berth::plugin
