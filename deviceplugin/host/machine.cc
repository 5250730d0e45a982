#include "deviceplugin/host/machine.h"

#include "deviceplugin/host/sysfs.h"

namespace berth::plugin {

absl::StatusOr<Machine> Surveyor::Survey(const Profile& profile, const VolumeSources& volumes,
                                         const std::set<std::string>& held_disks, bool rescan) {
  const HostPaths& host = machine_.host;
  const bool first = machine_.topology.cpus.empty();
  const std::string online = ReadAttribute(host.At("/sys/devices/system/cpu/online"));
  if (first || online != online_cpus_ || profile.numa_nodes != stated_) {
    absl::StatusOr<Topology> topology = ReadTopology(host, profile.numa_nodes);
    if (topology.ok()) {
      machine_.topology = *std::move(topology);
      online_cpus_ = online;
      stated_ = profile.numa_nodes;
    } else if (first) {
      return topology.status();
    } else {
      machine_.topology.conditions = {{"Topology", "Unreadable", Message(topology.status())}};
    }
  }
  if (rescan || !machine_.cgroups.ok()) machine_.cgroups = Cgroups::Find(host);
  machine_.huge_pages = ReadHugePages(host, machine_.topology);
  machine_.disks = disk_finder_.Find(profile.disks, volumes, held_disks, rescan);
  return machine_;
}

}  // namespace berth::plugin
