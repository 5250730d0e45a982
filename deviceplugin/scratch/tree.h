// Walks over files that a pod has written, and so trusts nothing about them. Neither function
// follows a link or enters another mount.
#pragma once

#include <stop_token>
#include <string>

#include "core/status.h"
#include "core/units/amount.h"

namespace berth::plugin {

// Folders nested deeper than this are not measured; they are still removed.
inline constexpr int kDeepestScratch = 128;

// The bytes of disk taken by what is in `folder`, but for what is set aside past the end of a file.
// A file with several names counts once.
Amount MeasureTree(const std::string& folder, const std::stop_token& stop = {});

// Removes `name` in `parent` with all that it holds. A mount inside is an error, and stays.
absl::Status RemoveTree(const std::string& parent, const std::string& name,
                        const std::stop_token& stop = {});

}  // namespace berth::plugin
