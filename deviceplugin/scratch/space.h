// Scratch space: what is used against what was asked for.
#pragma once

#include "deviceplugin/node_state.h"
#include "deviceplugin/report/load_meter.h"

namespace berth::plugin {

struct SpaceAccount {
  std::map<std::string, SpaceUse> use;                         // By disk id.
  std::map<std::string, std::map<std::string, Amount>> holds;  // Disk::holds, by disk id.
  // The pods whose folders together have outgrown their request, and on each disk that is below its
  // floor the one that is furthest over its share. A pod with no request has a share of 0.
  std::vector<Overrun> overruns;
};

SpaceAccount AccountForSpace(const Snapshot& snapshot);

}  // namespace berth::plugin
