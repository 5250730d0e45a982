// Multi-resource scoring. Every score is from 0 to 1, and higher is better.
#pragma once

#include <span>

#include "core/model/node.h"

namespace berth {

// How much the strategy likes `pool` once `charges` are added to it. Load always counts here, also
// where it refuses nothing. Chooses among the NUMA nodes and disks of one node.
double ScorePool(Pool pool, std::span<const Amounts::Entry> charges, Strategy strategy);

// The NUMA nodes or the disks that a pod would use on a node.
struct ChosenPools {
  std::span<const int> indexes;             // Positions in the report's list.
  std::span<const Amounts::Entry> charges;  // What the pod adds to each of them.
};

// Everything about a placement that the node's score depends on. It only views its lists.
struct ScoreInput {
  ByPoolKind<ChosenPools> pools;
  double local_disks = 1;  // The share of its disks that are local to its NUMA nodes.
  double closeness = 1;    // 1 where its NUMA nodes are as close as any can be.
  bool unpinned = false;   // It preferred to be pinned, and is not.
};

// Chooses among nodes.
double ScoreNode(const Node& node, const Demand& demand, const ScoreInput& input,
                 Strategy strategy);

}  // namespace berth
