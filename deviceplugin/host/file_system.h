// Asks a mounted file system about itself. Each call can hang if the file system does.
#pragma once

#include <algorithm>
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
  // A pod that asked for a tenth of the disk's space may also have a tenth of its inodes.
  Amount InodesFor(Amount bytes) const {
    const double part = static_cast<double>(bytes) / static_cast<double>(size + 1);
    return static_cast<Amount>(std::min(part, 1.0) * static_cast<double>(inodes));
  }
  bool operator==(const Space&) const = default;
};

// Returns `path` if it exists, and otherwise the nearest folder above it that does.
std::string NearestExisting(std::string path);
// Measures the file system that `path` is on, or would be made on.
absl::StatusOr<Space> ReadSpace(const std::string& path);
// Returns an id that is derived from the file system's UUID, or "" if it has none.
std::string FileSystemId(const std::string& path);
// Returns the UUID of a btrfs, as /sys/fs/btrfs writes it, or "" for any other file system.
std::string BtrfsUuid(const std::string& path);
// Returns the file system's device as "major:minor".
std::string DeviceNumber(const std::string& path);

}  // namespace berth::plugin
