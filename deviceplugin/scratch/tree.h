// Measures and removes folders whose contents a pod has written, and so trusts nothing about them.
// Neither function follows a symbolic link or enters another mount, and neither needs more memory
// for more files.
#pragma once

#include <stop_token>
#include <string>

#include "core/status.h"
#include "core/units/amount.h"

namespace berth::plugin {

// Folders that are nested deeper than this are not measured. They are still removed.
inline constexpr int kDeepestScratch = 128;

// What removing a folder's contents would free.
struct TreeSize {
  Amount bytes = 0;
  Amount inodes = 0;
  bool too_deep = false;  // It holds more, in folders that are nested too deep to be measured.
};

// Counts allocated blocks, so a sparse file counts for less than its length, and space that
// `fallocate -n` has set aside counts in full. A file with several hard links counts once.
TreeSize MeasureTree(const std::string& folder, const std::stop_token& stop = {});

// Removes `name` in `parent`, with all that it holds. A mount inside it is an error, and stays.
absl::Status RemoveTree(const std::string& parent, const std::string& name,
                        const std::stop_token& stop = {});

}  // namespace berth::plugin
