// The mount table, and which of its mounts a path really leads to.
//
// libmount is not used. It matches paths by their text, so it finds mounts that a later one hides,
// and it looks up /dev/root on the machine that it runs on, which is wrong under --host-root.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "deviceplugin/host/paths.h"

namespace berth::plugin {

struct Mount {
  std::string device;  // "major:minor"; empty if read from /proc/mounts.
  std::string root;    // The folder of the file system that is mounted.
  std::string point;
  std::string type;
  std::string source;
  bool read_only = false;              // This one mount is read-only.
  bool file_system_read_only = false;  // All its mounts are, as after an I/O error.
  bool project_quota = false;          // Its options say that it enforces project quotas.
  std::string subvolume;               // On btrfs, the subvolume that `root` lies in.
  // The kernel's numbers for this mount and for the one that it lies on. Empty from /proc/mounts.
  std::string id;
  std::string parent;

  // For a folder that the container runtime has mounted from `path` on the host: whether the host
  // has something mounted there. A mere folder of the host shows its own name as its root.
  bool IsMountedOnHostAt(const std::string& path) const;
};

// Parses /proc/PID/mountinfo or /proc/mounts, and keeps the order of the lines.
absl::StatusOr<std::vector<Mount>> ParseMounts(std::string_view text);
// Reads this process's mount table, or under a `host.root` the best one that is found there.
absl::StatusOr<std::string> ReadMountTable(const HostPaths& host);

class MountTree {
 public:
  // `of_host` says that the table is known to be the host's own, and not a container's.
  MountTree(std::vector<Mount> mounts, bool of_host)
      : mounts_(std::move(mounts)), of_host_(of_host) {}

  // The mount that a path without links is on, or null if the table has none for it.
  const Mount* Holding(const std::string& path) const;
  // Whether the host has something mounted at `path`, other than that folder on itself.
  bool IsMountPoint(const std::string& path) const;

 private:
  // The mounts that a walk from / to `path` passes through, in that order.
  std::vector<const Mount*> WayTo(const std::string& path) const;

  std::vector<Mount> mounts_;
  bool of_host_;
};

}  // namespace berth::plugin
