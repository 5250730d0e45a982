// Builds a Node with its bound pods charged. The extender, the plugin and the command-line tool all
// start from this function, so they agree on how much room a node has.
#pragma once

#include <span>
#include <string_view>

#include "core/placement/place.h"

namespace berth {

// A pod that takes room on the node: it is bound or reserved there, and has not ended. What the
// members point to has to live only until BuildNode() returns.
struct BoundPod {
  std::string_view uid;
  const Demand* demand = nullptr;
  // The placement in the pod's annotation or in its reservation. Null if it has none.
  const Placement* proposal = nullptr;
};

// Charges each pod at the first of these that exists: its entry in the report's `placements`; its
// proposal, if that is well formed; the placement that the plugin is likely to choose for it. If a
// proposal names other disks than those behind the pod's volumes, the true disks are charged.
// Scratch folders that have outlived their pods are charged too.
//
// If `placements` is not null, it receives where each pod was charged, in the order of
// `bound_pods`.
Node BuildNode(const NodeFacts& facts, std::shared_ptr<const Report> report,
               std::span<const BoundPod> bound_pods, const Policy& policy,
               const Volumes& volumes = {}, std::vector<Placement>* placements = nullptr);

// The same, but it calls `charged` with each pod's position and placement, and so copies none.
Node BuildNode(const NodeFacts& facts, std::shared_ptr<const Report> report,
               std::span<const BoundPod> bound_pods, const Policy& policy, const Volumes& volumes,
               absl::FunctionRef<void(std::size_t, const Placement&)> charged);

}  // namespace berth
