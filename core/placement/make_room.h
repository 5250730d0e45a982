// Finds the node on which room for a pod is cheapest to make, either by evicting pods of lower
// priority or by waiting for pods to end. The extender acts on the answer, and `explain` and `plan`
// show it. The functions are pure.
#pragma once

#include "core/model/hold.h"
#include "core/placement/victims.h"

namespace berth {

// A pod that is bound to a node. It is a view.
struct NodePod {
  enum class State : std::uint8_t {
    kStaying,
    kLeaving,    // It is terminating, and will be gone soon.
    kLingering,  // It is terminating, with minutes of its grace period still to go.
    kStuck,      // It should have gone already, or the API server has refused to evict it.
  };
  // A terminating pod is kLeaving if it must be gone within this time.
  static constexpr std::chrono::minutes kSoon{2};

  std::string_view uid;
  const Demand* demand = nullptr;
  const Placement* placement = nullptr;  // Where it is charged.
  const PodTraits* traits = nullptr;
  Lifetime lifetime = Lifetime::kService;
  State state = State::kStaying;
  bool running = true;  // No disruption budget protects a pod that is still Pending.
  bool tied = false;    // It has a local volume, so its successor will need the same room.
};

// One node with its pods and holds. It is a view.
struct Occupancy {
  const Node& node;  // With `node_pods` charged, and `holds` not.
  const NodeFacts& facts;
  std::span<const NodePod> node_pods;
  std::span<const Hold> holds;
};

struct RoomSearch {
  enum class Means {
    kEviction,  // The victims are pods of lower priority that may be evicted.
    kPatience,  // The "victims" are pods that may end some day. Those that finish are preferred.
  };

  RoomRequest request;
  PodIdentity identity;
  Means means = Means::kEviction;
  bool spare_only = false;                     // With kEviction: only spare pods may be victims.
  const DisruptionBudgets* budgets = nullptr;  // If null, no budget protects any pod.
  // The selectors of the pod's required pod affinity. A pod that one of them matches is no victim,
  // since the pod may need it on the node.
  std::span<const Requirements> affinity;
  // Whether the scratch folders of pods that have ended count as gone. The plugin deletes them
  // within seconds, unless their disk is at fault.
  bool folders_go = true;
};

// The node as the pod will find it, without the terminating pods and those at the positions
// `victims`. The holds that keep the pod out are charged.
Node NodeAfter(const RoomSearch& search, const Occupancy& occupancy,
               std::span<const std::size_t> victims = {});

// Returns the cheapest victims on one node, as positions in its pods. There are none if the
// pod fits NodeAfter(). The pods at the positions `forced` are victims in any case.
std::optional<VictimSet> MakeRoom(const RoomSearch& search, const Occupancy& occupancy,
                                  std::span<const std::size_t> forced = {});

struct RoomChoice {
  std::size_t node = 0;
  VictimSet set;
};
// Returns the occupancy of the node at a position, or nothing if the pod cannot use that node. The
// result has to stay valid only until the next call.
using OccupancyOf = absl::FunctionRef<std::optional<Occupancy>(std::size_t)>;

// Returns the cheapest victims on any of `node_count` nodes. No node has victims of a lower
// priority. Among the nodes that tie in that, only the most promising 64 are searched for fewer
// victims.
std::optional<RoomChoice> MakeRoomAnywhere(const RoomSearch& search, std::size_t node_count,
                                           OccupancyOf occupancy_of);

// Chooses the pods to evict so that a pool's remaining pods get what they reserved. It takes the
// lowest priorities first, and never a critical pod. The result is empty if no eviction would cure
// the shortfall, or if no pod with a reservation and at least the victims' priority would be left
// to gain from it.
std::vector<std::size_t> CureShortfall(const Shortfall& shortfall, const Occupancy& occupancy,
                                       const Policy& policy, const DisruptionBudgets& budgets);

}  // namespace berth
