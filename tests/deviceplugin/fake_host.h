// A machine made of plain files: two NUMA nodes of 2 CPUs and 8 GiB, with cgroup v2 and systemd.
// sda (NUMA node 0) holds / and nvme0n1 (NUMA node 1) is mounted at /mnt/disks/a.
#pragma once

#include <string>

#include "deviceplugin/host/machine.h"
#include "tests/support/temp_folder.h"

namespace berth::plugin {

class FakeHost : public TempFolder {
 public:
  static constexpr const char* kPodsCgroup = "sys/fs/cgroup/kubepods.slice";

  FakeHost();

  HostPaths paths() const { return {.root = path()}; }
  Machine Survey(const Profile& profile = {}) const;
  std::string Read(const std::string& name) const;
  bool Has(const std::string& name) const;
  void Remove(const std::string& name) const;
  void Link(const std::string& name, const std::string& target) const;

  // `parent` is its folder under /sys/devices.
  void AddDevice(const std::string& name, const std::string& number,
                 const std::string& parent = "virtual") const;
  // Replaces every mount but that of /. Each line is "MAJOR:MINOR ROOT POINT [ro]".
  void SetMounts(const std::vector<std::string>& lines) const;
  // Of the machine, in MiB for each NUMA node.
  void SetHeldMemory(int node0, int node1) const;
  void SetCgroupMemory(const std::string& cgroup, int node0, int node1) const;
  // Returns the name of the pod's cgroup.
  std::string AddPodCgroup(const std::string& uid, std::string_view qos = "burstable") const;
};

}  // namespace berth::plugin
