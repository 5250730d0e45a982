// Chooses among the NUMA nodes that have room for a pod, by their disks, their distances and their
// scores. Only core/placement uses this.
#pragma once

#include <span>

#include "core/placement/candidates.h"

namespace berth {

// The disks that the pod's NUMA nodes should be close to.
struct NearDisks {
  std::span<const int> volumes;  // The disks behind its volumes, which are already decided.
  // The disks that have room for its scratch folders. It will get `scratch_count` of them.
  std::span<const Candidate> scratch;
  std::size_t scratch_count = 0;
};

// Returns `count` of `candidates`, which must be sorted with the best score first. It prefers the
// set with the most local disks, then the shortest distances, then the best scores. A machine with
// 64 NUMA nodes has too many subsets to try, so it grows one set from each NUMA node by adding the
// nearest neighbours, and compares those.
CandidateList ChooseNumaNodes(const Node& node, const CandidateList& candidates, std::size_t count,
                              const NearDisks& disks);

// Whether the disk is attached to one of the NUMA nodes in `numa`.
bool IsLocal(const DiskTraits& disk, const CandidateList& numa);

// How close together the NUMA nodes in `numa` are, from 0 to 1. It is the distance from the first
// of them to its nearest neighbour on the machine, divided by the mean distance within the set. A
// single NUMA node gives 1.
double Closeness(const Report& report, const CandidateList& numa);

}  // namespace berth
