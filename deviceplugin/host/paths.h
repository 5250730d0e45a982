// Where the plugin finds the node's files.
#pragma once

#include <string>

namespace berth::plugin {

// The folder on each disk that holds its scratch folders. See scratch/folders.h.
inline constexpr const char* kScratchArea = "/berth-scratch";

struct HostPaths {
  // Put before every other path. It is empty for this machine. `inspect --host-root` and the tests
  // set it to a folder that holds a copy of another machine's files.
  std::string root;
  std::string cgroups = "/sys/fs/cgroup";
  std::string kubelet = "/var/lib/kubelet";

  // Follows the symbolic links in an absolute path as the host would, so that none leads out of
  // `root`. The path need not exist, and the result does not begin with `root`.
  std::string Resolve(const std::string& path) const;
  // Where this process finds a path of the host.
  std::string At(const std::string& path) const {
    return root.empty() ? path : root + Resolve(path);
  }
  std::string PodResourcesFolder() const { return kubelet + "/pod-resources"; }
};

}  // namespace berth::plugin
