// The node's own account of its pods.
#pragma once

#include "core/placement/build_node.h"
#include "deviceplugin/node_state.h"

namespace berth::plugin {

struct Ledger {
  struct Entry {
    PodPtr pod;
    Placement placement;
    bool settled = false;  // The placement is a fact, and no longer a proposal or a guess.
  };
  Node node;
  Volumes volumes;
  std::vector<Entry> entries;
};

// Charges `pods`: those with an assignment where that says, the others as the extender would.
Ledger BuildLedger(const Snapshot& snapshot, const std::vector<PodPtr>& pods);

// The disks behind those of the pod's claims that are bound to a volume on a known disk.
std::vector<std::string> VolumeDisks(const Demand& demand, const Volumes& volumes,
                                     const Report& report);

}  // namespace berth::plugin
