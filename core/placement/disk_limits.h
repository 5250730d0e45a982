// The limits that the plugin enforces on a pod's disks. A limit is the pod's charge on that disk
// multiplied by the disk's `burst`. It applies to reads and to writes separately.
#pragma once

#include <string>
#include <vector>

#include "core/model/node.h"

namespace berth {

struct DiskLimit {
  std::string disk;
  Amount bytes_per_second = kUnlimited;
  Amount iops = kUnlimited;
  bool operator==(const DiskLimit&) const = default;
};

// Returns one entry for each disk on which the pod is charged bandwidth or IOPS. No limit is below
// FloorOf() its resource, so a pod that bypassed the scheduler with an absurd request can still run
// and exit.
std::vector<DiskLimit> DiskLimits(const Node& node, const Demand& demand,
                                  const Placement& placement);

}  // namespace berth
