// What is enforced on a pod's disks: ceiling = charge x burst, for reads and for writes apart.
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

// One entry for each disk on which the pod is charged bandwidth or IOPS.
std::vector<DiskLimit> DiskLimits(const Node& node, const Demand& demand,
                                  const Placement& placement);

}  // namespace berth
