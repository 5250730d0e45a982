#pragma once

#include <string>

namespace berth::plugin {

// Below a disk's path; see scratch/folders.h.
inline constexpr const char* kScratchArea = "/berth-scratch";

// Where the node's files are. All but `root` are paths as the node knows them.
struct HostPaths {
  std::string root;  // Empty for this machine; else a capture or a test's tree.
  std::string cgroups = "/sys/fs/cgroup";
  std::string kubelet = "/var/lib/kubelet";

  std::string At(const std::string& path) const { return root + path; }
  std::string PodResourcesFolder() const { return kubelet + "/pod-resources"; }
};

}  // namespace berth::plugin
