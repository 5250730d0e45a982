// Measures what a placement takes from the pods that are likely to come later. Only core/placement
// uses this.
#pragma once

#include <span>

#include "core/placement/pod_mix.h"

namespace berth {

// Lives for one attempt to place one pod on one node, and must not outlive its arguments. Each
// result is relative to the pod's own size, so it is about 0 for an ordinary placement, and never
// below -1.
class WasteMeter {
 public:
  WasteMeter(const PodMix& mix, const Node& node, const Demand& demand);

  // The worth of the room that the cluster's pods could no longer use, beyond what the pod itself
  // takes. It is -1 if the pod goes into room that was of no use to them. `numa` lists the pod's
  // NUMA nodes by position, and is empty if the pod is not pinned.
  float AddedWaste(std::span<const int> numa) const;

  // How much more the node would be worth when empty than an ordinary node of its size. It is high
  // for a node that holds pods which few others can. AddedWaste() alone would keep topping up such
  // a node with small pods once one was there, and it would never drain.
  float Scarcity() const;

 private:
  const PodMix& mix_;
  const Node& node_;
  CpuAndMemory requests_;
  CpuAndMemory share_;  // What the pod puts on each of its NUMA nodes.
  // These describe the node without the pod.
  absl::InlinedVector<CpuAndMemory, 8> numa_rooms_;
  absl::InlinedVector<PerShape, 8> numa_shares_;
  PodShapes::Shares shares_;
  PerShape pods_;
  PerShape in_whole_after_;  // With the pod.
};

}  // namespace berth
