#include "deviceplugin/scratch/volume_space.h"

#include "core/text.h"

namespace berth::plugin {
namespace {

// Each new figure is a write to the API server, so one that has moved by less than this share of
// the disk stays.
constexpr Factor kVolumeDeadZone{10'000};

}  // namespace

void HoldSpaceForVolumes(const HostDisks& disks, const Snapshot& snapshot, Report& report) {
  for (const HostDisk& disk : disks.disks) {
    const auto measured = snapshot.volume_use.find(disk.id);
    for (const auto& [name, volume] : disk.sharing_space) {
      const bool known = measured != snapshot.volume_use.end() && measured->second->contains(name);
      const Amount unfilled = Excess(volume.bound_size, known ? measured->second->at(name) : 0);
      if (unfilled > 0)
        report.disks[report.DiskIndex(disk.id)].holds[std::string(kVolumeHoldPrefix) + name] =
            unfilled;
    }
  }
}

void VolumeMeter::Collect(const HostDisk& disk, Worker& worker, Clock::time_point now) {
  Measurement fresh = worker.running.get();
  const Amount zone = kVolumeDeadZone.Times(disk.space ? disk.space->size : 0);
  for (auto& [name, bytes] : fresh.use) {
    const Amount before = worker.use[name];
    if (std::abs(bytes - before) <= zone) bytes = before;
  }
  worker.use = std::move(fresh.use);
  worker.due = now + std::max<Clock::duration>(kInterval, 100 * fresh.took);
  state_.SetVolumeUse(disk.id, worker.use);
}

void VolumeMeter::Start(const HostPaths& host, const HostDisk& disk, Worker& worker) {
  worker.measured = disk.sharing_space;
  worker.running = worker.queue.Submit([host, disk, stop = stop_.get_token()] {
    const Clock::time_point start = Clock::now();
    const std::string scratch = host.Resolve(disk.settings.path) + "/";
    Measurement measurement;
    for (const auto& [name, volume] : disk.sharing_space) {
      // A volume's path can be a symbolic link, which MeasureTree() would not follow.
      const std::string folder = host.Resolve(volume.path);
      // The scratch folders inside such a volume would pass for its own files.
      if (scratch.starts_with(std::string(WithoutEndingSlashes(folder)) + "/")) continue;
      measurement.use[name] = MeasureTree(host.At(folder), stop).bytes;
    }
    measurement.took = Clock::now() - start;
    return measurement;
  });
}

void VolumeMeter::Step(Clock::time_point now) {
  const std::shared_ptr<const MachineSurvey> survey = state_.survey();
  if (!survey) return;
  const HostDisks& disks = survey->machine.disks;
  std::erase_if(workers_, [&](const auto& entry) {
    const HostDisk* disk = disks.Find(entry.first);
    const bool unneeded = disk == nullptr || disk->sharing_space.empty();
    if (unneeded) state_.SetVolumeUse(entry.first, {});
    return unneeded;
  });
  for (const HostDisk& disk : disks.disks) {
    if (disk.sharing_space.empty() || !disk.missing.empty()) continue;
    Worker& worker = workers_[disk.id];
    if (worker.running.valid()) {
      if (IsReady(worker.running)) Collect(disk, worker, now);
    } else if (now >= worker.due || worker.measured != disk.sharing_space) {
      Start(survey->machine.host, disk, worker);
    }
  }
}

}  // namespace berth::plugin
