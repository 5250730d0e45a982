#include "deviceplugin/scratch/scratch_manager.h"

#include "deviceplugin/scratch/departed.h"

namespace berth::plugin {

void ScratchManager::Start(const HostPaths& host, const HostDisk& disk, Clock::time_point now) {
  Worker& worker = workers_.try_emplace(disk.id, state_, kubelet_, source_).first->second;
  if (worker.running.valid()) return;
  worker.running =
      worker.queue.Submit([&sweeper = worker.sweeper, host, disk, now, stop = stop_.get_token()] {
        return sweeper.Sweep(host, disk, now, stop);
      });
}

void ScratchManager::ForgetClearedPods() {
  const Snapshot snapshot = state_.Get();
  std::set<std::string> cleared;
  for (const auto& entry : *snapshot.assignments) {
    const auto is_clear = [&](const std::string& disk) {
      const auto worker = workers_.find(disk);
      return worker == workers_.end() || worker->second.cleared.contains(entry.first);
    };
    if (std::ranges::all_of(entry.second.placement.disks, is_clear)) cleared.insert(entry.first);
  }
  for (const std::string& uid : DepartedPods(cleared, snapshot, source_)) {
    state_.assignments().Forget(uid);
  }
}

void ScratchManager::Sweep(Clock::time_point now, std::chrono::milliseconds timeout) {
  const std::shared_ptr<const MachineSurvey> survey = state_.survey();
  if (!survey) return;
  const auto collect = [this](Clock::time_point deadline) {
    for (auto& [id, worker] : workers_) {
      if (worker.running.valid() && IsReady(worker.running, deadline - Clock::now())) {
        worker.cleared = worker.running.get();
      }
    }
  };
  collect(Clock::now());
  // A disk that has left the configuration stays in the survey until its pods' folders have gone.
  const HostDisks& disks = survey->machine.disks;
  for (const HostDisk& disk : disks.disks) {
    if (!disk.pulled) Start(survey->machine.host, disk, now);
  }
  collect(Clock::now() + timeout);

  std::erase_if(workers_, [&](const auto& entry) {
    const HostDisk* disk = disks.Find(entry.first);
    const bool done = (disk == nullptr || disk->pulled) && !entry.second.running.valid();
    if (done) state_.SetScratchUsage(entry.first, nullptr);
    return done;
  });
  for (const auto& [id, worker] : workers_) {
    if (worker.sweeper.Hangs()) state_.SetWriteError(id, kDiskHangs);
  }
  ForgetClearedPods();
}

}  // namespace berth::plugin
