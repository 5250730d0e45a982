// Which of the NUMA nodes that have room to take.
#pragma once

#include <span>

#include "core/placement/candidates.h"

namespace berth {

// The disks that the pod would like to be near.
struct NearDisks {
  std::span<const int> volumes;        // Fixed already.
  std::span<const Candidate> scratch;  // It will take `scratch_count` of these.
  std::size_t scratch_count = 0;
};

// `count` of `candidates`, which come best score first: the set with most local disks, then the
// least distance, then the best score. Grows one set from each NUMA node by its nearest neighbours,
// since 64 NUMA nodes have too many subsets to try.
CandidateList ChooseNumaNodes(const Node& node, const CandidateList& candidates, std::size_t count,
                              const NearDisks& disks);

bool IsLocal(const DiskTraits& disk, const CandidateList& numa);

// From 0 to 1: the distance to a NUMA node's nearest neighbour over the mean distance within
// `numa`.
double Closeness(const Report& report, const CandidateList& numa);

}  // namespace berth
