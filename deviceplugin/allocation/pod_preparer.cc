#include "deviceplugin/allocation/pod_preparer.h"

#include <fmt/core.h>

namespace berth::plugin {
namespace {

// Time for the kubelet's other PreStartContainer call, and too little to make a container in.
constexpr std::chrono::milliseconds kBeforeContainerExists(10);

absl::Status DiskIsGone(const std::string& path, std::string_view why) {
  return absl::FailedPreconditionError(
      fmt::format("the pod's scratch disk at {} is {}", path, why));
}

}  // namespace

std::shared_future<absl::Status> PodPreparer::Make(const MachineSurvey& survey,
                                                   const HostDisk& disk,
                                                   const ScratchFolder& folder) {
  const std::lock_guard lock(mutex_);
  std::erase_if(jobs_, [](const auto& job) { return IsReady(job.second); });
  const auto [job, added] = jobs_.try_emplace({disk.id, folder.name});
  if (added) {
    job->second =
        queues_[disk.id].Submit([area = ScratchArea(survey.machine.host, disk.settings.path),
                                 folder] { return area.Make(folder); });
  }
  return job->second;
}

bool PodPreparer::IsBeingMade(const std::string& disk, const ScratchFolder& folder) {
  const std::lock_guard lock(mutex_);
  const auto job = jobs_.find({disk, folder.name});
  return job != jobs_.end() && !IsReady(job->second);
}

absl::StatusOr<std::string> PodPreparer::StartFolder(const std::string& disk,
                                                     const ScratchFolder& folder) {
  const std::shared_ptr<const MachineSurvey> survey = state_.survey();
  const HostDisk* known = survey->machine.disks.Find(disk);
  if (known == nullptr) return absl::NotFoundError("the disk is not in the node's configuration");
  if (!known->detached) Make(*survey, *known, folder);
  return ScratchArea(survey->machine.host, known->settings.path).HostPath(folder);
}

// A disk that has merely left the configuration keeps its folders, and its pods may restart. One
// that was unmounted before this process started is known only by the path in an assignment.
absl::Status PodPreparer::CheckUnknownDisk(const std::string& disk) const {
  const Snapshot snapshot = state_.Get();
  for (const auto& [uid, assignment] : *snapshot.assignments) {
    const auto path = assignment.disk_paths.find(disk);
    if (path != assignment.disk_paths.end() &&
        snapshot.survey->machine.disks.unmounted.contains(path->second)) {
      return DiskIsGone(path->second, kNotMounted);
    }
  }
  return absl::OkStatus();
}

// After a change of configuration, the plugin may know the same disk by another path, and see
// nothing of the folders that running pods have under the old one.
bool PodPreparer::IsUnderAnotherPath(const HostDisk& disk, const ScratchFolder& folder) const {
  const std::optional<std::string> path = state_.assignments().DiskPath(folder.owner, disk.id);
  return !disk.settings.scratch || (path && *path != disk.settings.path);
}

absl::Status PodPreparer::AwaitFolder(const std::string& disk, const ScratchFolder& folder) {
  const std::shared_ptr<const MachineSurvey> survey = state_.survey();
  const HostDisk* known = survey->machine.disks.Find(disk);
  if (known == nullptr) return CheckUnknownDisk(disk);
  const std::string& path = known->settings.path;
  if (known->detached) return DiskIsGone(path, known->missing);
  // Looking needs no write, so a container can restart on a disk that is read-only or frozen.
  if (folder.name.empty() || IsUnderAnotherPath(*known, folder) ||
      (!IsBeingMade(disk, folder) && ScratchArea(survey->machine.host, path).Has(folder))) {
    return absl::OkStatus();
  }

  const std::shared_future<absl::Status> made = Make(*survey, *known, folder);
  const absl::Status status =
      IsReady(made, folder_timeout_) ? made.get() : absl::DeadlineExceededError(kDiskHangs);
  if (!status.ok()) state_.SetWriteError(disk, Message(status));
  return Within("cannot make the pod's scratch folder on the disk at " + path, status);
}

absl::Status PodPreparer::ApplyCgroups(const std::vector<PodPtr>& pods) {
  const Snapshot snapshot = state_.Get();
  const MachineSurvey& survey = *snapshot.survey;
  absl::Status outcome = absl::NotFoundError("the pod has no cgroup yet");
  const CgroupPlan plan = PlanCgroups(survey, AccountFor(snapshot, pods));
  for (const auto& [uid, wanted] : plan.pods) {
    absl::Status status = enforcer_.ApplyBeforeStart(survey.machine.cgroups, plan.fence, wanted);
    if (wanted.pin_withheld) status = absl::UnavailableError(survey.managers_unknown);
    if (absl::IsNotFound(outcome) || (!status.ok() && !absl::IsNotFound(status))) outcome = status;
  }
  state_.Wake(kBeforeContainerExists);  // The reconcile loop has a new container to look out for.
  return outcome;
}

}  // namespace berth::plugin
