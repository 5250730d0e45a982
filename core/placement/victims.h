// Chooses the pods that must leave one node so that another pod fits there. Place() and
// CheckAllocatable() judge each set of victims, so the choice follows every rule of placement. The
// functions are pure. make_room.h decides which pods may be victims, and compares nodes.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/model/pod_traits.h"
#include "core/placement/place.h"

namespace berth {

// Orders sets of victims as kube-scheduler does, nearly: lower priorities first, then fewer pods.
struct VictimCost {
  std::int64_t highest_priority = INT64_MIN;  // As it is by default, it stands for no victims.
  int count = 0;
  std::int64_t priority_sum = 0;

  void Add(std::int32_t priority) {
    highest_priority = std::max<std::int64_t>(highest_priority, priority);
    ++count;
    priority_sum += priority;
  }
  // NOLINTNEXTLINE(modernize-use-nullptr): a false alarm
  auto operator<=>(const VictimCost&) const = default;
};

// A pod that may be a victim. It is charged to the node at `placement`.
struct Evictable {
  std::int32_t priority = 0;
  const Demand* demand = nullptr;
  const Placement* placement = nullptr;
  const DisruptionBudget* budget = nullptr;  // No set of victims exceeds what this allows.
};

struct VictimSet {
  std::vector<std::size_t> victims;  // Positions in the caller's list of pods, in rising order.
  VictimCost cost;
  Placement placement;  // Where the new pod goes once they have left.
};

// The pod that needs room. It is a view.
struct RoomRequest {
  const Demand& demand;
  const Policy& policy;
  const Volumes& volumes;

  // Whether both kube-scheduler and Berth would let the pod onto `node` as it is.
  bool Fits(const Node& node, const NodeFacts& facts) const {
    return !CheckAllocatable(node, facts, demand) && !Rate(node, demand, policy, volumes).refusal;
  }
};

// How many partial sets one call of ChooseVictims() tries at most.
inline constexpr int kVictimSearchSteps = 2000;

// Returns the cheapest set of `pods` whose departure lets the request fit, which is empty if it
// fits already. Returns nothing if there is no such set, or none that costs less than `to_beat`.
//
// The problem is NP-hard, so the search spends at most `steps`, which it counts down. If they run
// out, the set still suffices and no pod in it is needless, but a smaller set may exist.
std::optional<VictimSet> ChooseVictims(const RoomRequest& request, Node node,
                                       const NodeFacts& facts, std::span<const Evictable> pods,
                                       const std::optional<VictimCost>& to_beat, int& steps);

}  // namespace berth
