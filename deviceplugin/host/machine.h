// The node's hardware and cgroups, as the plugin finds them. LoadMeter measures their load.
#pragma once

#include "deviceplugin/host/cgroups.h"
#include "deviceplugin/host/disks.h"
#include "deviceplugin/host/huge_pages.h"
#include "deviceplugin/host/topology.h"

namespace berth::plugin {

struct Machine {
  HostPaths host;
  Topology topology;
  MachineHugePages huge_pages;
  HostDisks disks;
  absl::StatusOr<Cgroups> cgroups = absl::NotFoundError("not looked for yet");
};

// Remembers the last survey, and reads again only what may have changed. Not thread-safe.
class Surveyor {
 public:
  explicit Surveyor(const HostPaths& host) : disk_finder_(host) { machine_.host = host; }

  // Fails only if the topology has never been readable. DiskFinder::Find() explains the last three
  // arguments.
  absl::StatusOr<Machine> Survey(const Profile& profile, const VolumeSources& volumes,
                                 const std::set<std::string>& held_disks, bool rescan);
  std::string DiskIdsToSave() const { return disk_finder_.IdsToSave(); }

 private:
  Machine machine_;
  DiskFinder disk_finder_;
  std::string online_cpus_;
  std::vector<StatedNumaNode> stated_;
};

}  // namespace berth::plugin
