// Works out, as the extender would, which pods must leave so that a waiting pod fits.
#pragma once

#include "cli/shared/snapshot.h"

namespace berth::cli {

struct RoomPlan {
  std::size_t node = 0;  // A position in ClusterSnapshot::nodes.
  Placement placement;
  // Positions in ClusterSnapshot::pods. There are none if terminating pods will free the room.
  std::vector<std::size_t> pods;
};

enum class Movable {
  kSparePods,         // Those that yield to every ordinary pod.
  kVictims,           // The pods that the waiting pod may preempt.
  kDespiteBudgets,    // The same, if there were no PodDisruptionBudgets.
  kWhateverPriority,  // All pods that are not tied to their node. Those that finish come first.
  kEvenIfTied,        // Also those that a local volume ties to it.
};

// Returns the cheapest such pods on any node that the waiting pod can use, if any would do. A
// node that `peers` rules out stays ruled out, whichever pods leave it.
std::optional<RoomPlan> FindRoomPlan(const ClusterSnapshot& cluster, const PodInfo& entry,
                                     const PeerCheck& peers, Movable movable);

// Why the pod preempts nothing, given that FindRoomPlan() found none of its VictimsOf().
std::string WhyNoVictims(const ClusterSnapshot& cluster, const PodInfo& entry,
                         const PeerCheck& peers);

// Whether pods that are in the way by their labels or host ports keep the pod off some node. The
// scheduler may preempt those, which FindRoomPlan() does not predict.
bool IsKeptOffByPods(const ClusterSnapshot& cluster, const PodInfo& entry, const PeerCheck& peers,
                     Movable movable);

// The pods that the extender would evict for the waiting pod.
inline Movable VictimsOf(const ClusterSnapshot& cluster, const PodInfo& entry) {
  return cluster.policy.preemption && entry.needs.may_preempt ? Movable::kVictims
                                                              : Movable::kSparePods;
}

}  // namespace berth::cli
