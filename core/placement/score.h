// Scores pools and nodes over all their resources at once. Every score is from 0 to 1, and higher
// is better.
#pragma once

#include <span>

#include "core/model/node.h"

namespace berth {

// Scores a NUMA node or a disk as it would be with `charges` added, to choose among the pools of
// one node. Outside load always lowers the room that is scored, even on a node where it refuses no
// pod.
double ScorePool(Pool pool, std::span<const Amounts::Entry> charges, Strategy strategy);

// The NUMA nodes or the disks that a pod would use on a node.
struct ChosenPools {
  std::span<const int> indexes;             // Positions in the report's list.
  std::span<const Amounts::Entry> charges;  // What the pod adds to each of them.
};

// Everything about a placement that the node's score depends on. It only views its lists.
struct ScoreInput {
  ByPoolKind<ChosenPools> pools;
  double local_disks = 1;  // The share of the pod's disks that are attached to its NUMA nodes.
  double closeness = 1;    // The Closeness() of the pod's NUMA nodes.
  bool unpinned = false;   // The pod would have preferred to be pinned, and is not.
  const PodMix* mix = nullptr;
};

// Scores a node with the pod placed as `input` says, to choose among nodes.
double ScoreNode(const Node& node, const Demand& demand, const ScoreInput& input,
                 Strategy strategy);

}  // namespace berth
