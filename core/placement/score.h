// Multi-resource scoring. Every score is from 0 to 1, and higher is better.
#pragma once

#include <span>

#include "core/model/node.h"

namespace berth {

// How much the strategy likes `pool` once `charges` are added to it. Load always counts here, also
// where it refuses nothing. Chooses among the NUMA nodes and disks of one node.
double ScorePool(Pool pool, std::span<const Amounts::Entry> charges, Strategy strategy);

// How a pod would sit on a node, as Place() found it.
struct Seating {
  std::span<const int> numa;                     // Positions in the report's lists.
  std::span<const Amounts::Entry> numa_charges;  // On each of those.
  std::span<const int> disks;
  std::span<const Amounts::Entry> disk_charges;
  double local_disks = 1;  // The share of its disks that are local to its NUMA nodes.
  double closeness = 1;    // 1 where its NUMA nodes are as close as any can be.
  bool unpinned = false;   // It preferred to be pinned, and is not.
};

// Chooses among nodes.
double ScoreNode(const Node& node, const Demand& demand, const Seating& seating, Strategy strategy);

}  // namespace berth
