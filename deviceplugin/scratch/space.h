// Compares the scratch space that pods use with what they asked for, and picks the pods to evict.
#pragma once

#include "deviceplugin/report/load_meter.h"
#include "deviceplugin/state/snapshot.h"

namespace berth::plugin {

struct SpaceAccount {
  std::map<std::string, SpaceUse> use;                         // By disk id.
  std::map<std::string, std::map<std::string, Amount>> holds;  // Disk::holds, by disk id.
  std::vector<Overrun> overruns;
};

// A pod is an overrun in two cases:
//
// - Its folders together hold more than its berth.dev/disk-space request.
// - A disk is short of space or of inodes, this pod is furthest over its share of them, and
//   evicting the pods that are over their shares would end the shortage. A pod with no request has
//   a share of 0. So when a file outside Kubernetes fills a disk, pods that hold a few KiB stay.
//
// A pure function.
SpaceAccount AccountForSpace(const Snapshot& snapshot);

}  // namespace berth::plugin
