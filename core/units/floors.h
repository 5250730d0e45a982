// The smallest amounts of disk resources and spare ones that make sense. A smaller amount is almost
// always a number whose suffix was forgotten: `berth.dev/disk-bandwidth: 200` means 200 bytes a
// second, at which a pod needs minutes even to exit.
#pragma once

#include <optional>
#include <string>

#include "core/units/resource.h"

namespace berth {

// The least of `resource` that a pod may request, on each disk if it is a disk's.
// It is 0 for a resource that has no floor.
constexpr Amount FloorOf(Resource resource) {
  if (resource == kDiskBandwidth) return 64'000;
  if (resource == kDiskIops) return 10;
  // These become the pod's caps, and a container would hardly start with less.
  if (resource == kSpareCpu) return 10;
  if (resource == kSpareMemory) return 8 << 20;
  return resource == kDiskSpace ? 64 << 10 : 0;
}

// What someone who wrote `amount` probably meant: "200M" for a bandwidth of 200, "2k" for 2 IOPS,
// "100Gi" for 100 bytes of space or memory. Returns nothing if a suffix would make it absurdly
// large.
std::optional<std::string> WithLikelySuffix(Amount amount, Resource resource);

}  // namespace berth
