// Scores the pools of a node and the node itself for one pod. docs/placement-quality.md explains
// the parts of a score, and what they achieve.
#pragma once

#include <optional>
#include <span>

#include "core/placement/candidates.h"
#include "core/placement/waste.h"

namespace berth {

// For a pod that only prefers to be pinned, this much of the score is for a node that is sure to
// pin it. It is over a half, so that any such node beats any other.
inline constexpr double kPinnedBonus = 0.6;

// How much the strategy likes a NUMA node or a disk with `charges` added, from 0 to 1. Outside load
// always lowers the room that is scored, even on a node where it refuses no pod.
double ScorePool(Pool pool, std::span<const Amounts::Entry> charges, Strategy strategy);

// Everything about a placement that the node's score depends on. It only views its lists.
struct ScoreInput {
  std::span<const int> numa;    // Positions in the report's list.
  std::optional<double> disks;  // The mean ScorePool() of the pod's disks, if it has any.
  double local_disks = 1;       // The share of the pod's disks that are attached to its NUMA nodes.
  double closeness = 1;         // The Closeness() of the pod's NUMA nodes.
};

// Lives for one attempt to place one pod on one node, and must not outlive its arguments.
class Scorer {
 public:
  // `numa_share` is what the pod adds to each of its NUMA nodes.
  Scorer(const Node& node, const Demand& demand, const Search& search,
         std::span<const Amounts::Entry> numa_share);

  // For choosing among the node's NUMA nodes. Higher is better, and the scale has no bounds.
  double ScoreNumaNode(int index) const;
  // For choosing among nodes. It is from 0 to 1, and higher is better.
  double ScoreNode(const ScoreInput& input) const;

 private:
  double NumaLiking(int index) const;
  double Liking(const ScoreInput& input) const;
  double Crowding() const;

  const Node& node_;
  const Demand& demand_;
  const Search& search_;
  std::span<const Amounts::Entry> numa_share_;
  // Whether fullness includes the pod itself.
  bool counts_pod_;
  std::optional<WasteMeter> waste_;  // Absent if nothing has been learned.
};

}  // namespace berth
