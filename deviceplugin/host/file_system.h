// Asks a mounted file system about itself. Each call can hang if the file system does.
#pragma once

#include <string>

#include "core/status.h"
#include "core/units/amount.h"

namespace berth::plugin {

struct Space {
  Amount size = 0;
  Amount free = 0;          // To a user who is not root.
  Amount free_to_root = 0;  // Larger where the file system keeps a reserve, as ext4 does.
  Amount inodes = 0;        // 0 where there is no fixed number, as on btrfs.
  Amount free_inodes = 0;

  // With no more free inodes than this, the disk counts as full. The kubelet also uses 5%.
  Amount InodeFloor() const { return inodes / 20; }
  bool operator==(const Space&) const = default;
};

// Measures the file system that `path` is on, or would be made on.
absl::StatusOr<Space> ReadSpace(const std::string& path);
// Returns an id that is derived from the file system's UUID, or "" if it has none.
std::string FileSystemId(const std::string& path);
// Returns the file system's device as "major:minor".
std::string DeviceNumber(const std::string& path);

}  // namespace berth::plugin
