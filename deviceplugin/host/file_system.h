// What a mounted file system says about itself.
#pragma once

#include <string>

#include "core/status.h"
#include "core/units/amount.h"

namespace berth::plugin {

struct Space {
  Amount size = 0;
  Amount free = 0;  // To a user who is not root.
  bool out_of_inodes = false;
};

// Of the file system that `path` is on, or would be made on.
absl::StatusOr<Space> ReadSpace(const std::string& path);
// Derived from its UUID; empty if it has none.
std::string FileSystemId(const std::string& path);
// "major:minor"
std::string DeviceNumber(const std::string& path);

}  // namespace berth::plugin
