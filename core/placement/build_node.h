// A node with the pods that are bound to it. Everything that shows or uses room starts here.
#pragma once

#include <span>
#include <string_view>

#include "core/placement/place.h"

namespace berth {

// A pod that is bound or reserved and has not ended. The pointers need only outlive the call.
struct BoundPod {
  std::string_view uid;
  const Demand* demand = nullptr;
  const Placement* proposal = nullptr;  // Its annotation or reservation; may be null.
};

// Charges each bound pod where the report's `placements` has it, else where its proposal has it if
// that makes sense, else where the node is likely to put it. Then charges the scratch space that
// the report holds for pods that are not among the bound pods.
// `placements`, if given, receives where each bound pod was charged, in their order.
Node BuildNode(const NodeFacts& facts, std::shared_ptr<const Report> report,
               std::span<const BoundPod> bound_pods, const Policy& policy,
               const Volumes& volumes = {}, std::vector<Placement>* placements = nullptr);

}  // namespace berth
