#include "deviceplugin/report/pod_io.h"

#include <utility>

namespace berth::plugin {
namespace {

// A cgroup may list one I/O on a volume and again on the drive below it; layers are never added up.
Amount CountOn(const HostDisk& disk, const IoByDevice& counters, Amount Io::*counter) {
  Amount above = 0;
  Amount below = 0;
  for (const auto& [device, io] : counters) {
    if (disk.block->numbers.contains(device)) {
      below += io.*counter;
    } else if (disk.entries.contains(device)) {
      above += io.*counter;
    }
  }
  return std::max(above, below);
}

bool IsRate(const Amounts& charges) {
  return charges[kDiskBandwidth] > 0 || charges[kDiskIops] > 0;
}

// Whether a figure depends on what this very pod does on the disk.
bool CountsOn(const MeteredDisk& metered, const PodCharges& pod, const PodUse& pods) {
  if (pods.by_pod || pod.spare) return true;
  const auto charges = pod.by_disk.find(metered.disk->id);
  return charges != pod.by_disk.end() && IsRate(charges->second);
}

}  // namespace

Io MeteredDisk::Gain(const IoByDevice& now, const IoByDevice& then) const {
  return {CountOn(*disk, now, &Io::bytes) - CountOn(*disk, then, &Io::bytes),
          CountOn(*disk, now, &Io::operations) - CountOn(*disk, then, &Io::operations)};
}

bool MeteredDisk::Matters(const Io& gain) const {
  return std::abs(gain.bytes) > slack.bytes || std::abs(gain.operations) > slack.operations;
}

std::vector<PodIoTracker::Change> PodIoTracker::Sample(const Cgroups& cgroups, const PodUse& pods,
                                                       const std::vector<MeteredDisk>& disks,
                                                       const IoByDevice& now,
                                                       const IoByDevice& then) {
  ++sample_;
  std::map<std::string, Io> before = std::exchange(unexplained_, {});
  for (const MeteredDisk& metered : disks) {
    const Io gain = metered.Gain(now, then);
    const Io& earlier = before[metered.disk->id];
    unexplained_[metered.disk->id] = {earlier.bytes + gain.bytes,
                                      earlier.operations + gain.operations};
  }

  std::vector<Change> changes;
  const auto read = [&](const PodCharges& pod, Counters& counters) {
    const bool first = std::exchange(counters.read, sample_) == 0;
    counters.busy = false;
    // It may just have ended.
    IoByDevice io = cgroups.DiskIo(pod.cgroup).value_or(IoByDevice{});
    if (io == counters.io) return;
    for (const MeteredDisk& metered : disks) {
      const Io gain = metered.Gain(io, counters.io);
      if (gain == Io{} || !CountsOn(metered, pod, pods)) continue;
      counters.busy = true;
      if (first) continue;
      Io& unexplained = unexplained_[metered.disk->id];
      unexplained = {unexplained.bytes - gain.bytes, unexplained.operations - gain.operations};
    }
    changes.push_back({&pod, io, std::exchange(counters.io, io), first});
  };

  for (const PodCharges& pod : pods.charges) {
    const auto has_rate = [](const auto& disk) { return IsRate(disk.second); };
    if (!pods.by_pod && !pod.spare && std::ranges::none_of(pod.by_disk, has_rate)) continue;
    Counters& counters = pods_[pod.cgroup];
    counters.listed = sample_;
    if (counters.read == 0 || counters.busy) read(pod, counters);
  }
  std::erase_if(pods_, [&](const auto& entry) { return entry.second.listed != sample_; });

  for (const MeteredDisk& metered : disks) {
    if (!metered.Matters(unexplained_[metered.disk->id])) continue;
    for (const PodCharges& pod : pods.charges) {
      if (!CountsOn(metered, pod, pods)) continue;
      if (Counters& counters = pods_.at(pod.cgroup); counters.read != sample_) read(pod, counters);
    }
    unexplained_[metered.disk->id] = {};
  }
  return changes;
}

}  // namespace berth::plugin
