// Project quotas of XFS and ext4, which cap all that is made in a folder. They need Linux 5.14 and
// CAP_SYS_ADMIN. Each call can hang if the file system does.
#pragma once

#include <string>

#include "core/status.h"
#include "core/units/amount.h"

namespace berth::plugin {

inline constexpr const char* kNoProjectQuotas =
    "it needs XFS, or ext4 with the features project and quota, mounted with prjquota";

// Returns an error that says why, unless folders that are made in `path` can be capped. It does not
// wait for the thaw of a frozen file system.
absl::Status CheckProjectQuotas(const std::string& path);

// Caps what is made in `folder` from now on. The bytes are rounded down to whole blocks. The folder
// gets a project id from 2^30 up that nothing else uses, which keeps clear of the kubelet's and of
// those in /etc/projid. Calls for one file system must not overlap.
absl::Status SetProjectQuota(const std::string& folder, Amount bytes, Amount inodes);

// Frees the project id of a folder that is about to be deleted. Without the privilege the id stays
// taken, which harms nothing.
void ClearProjectQuota(const std::string& folder);

}  // namespace berth::plugin
