// What the extender keeps of a pod, before and after it is bound. These are plain values.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/model/hold.h"
#include "extender/cache/value_pool.h"
#include "extender/clock.h"

namespace berth::extender {

// What is needed to recognise a pod's successor.
struct SuccessorKey {
  std::string name;
  PodOwner owner;
  std::vector<std::string> claims;
};

// A pod that is bound to a node. The cache has one of these for every pod of the cluster, so it
// contains only what placement and preemption need, and not even the pod's name.
struct CachedPod {
  // How long after the end of its grace period a pod that is still there counts as stuck.
  static constexpr std::chrono::seconds kLeeway{30};

  std::string uid;
  SharedDemand demand;
  std::shared_ptr<const Placement> proposal;  // Its berth.dev/placement annotation, or null.
  std::shared_ptr<const PodTraits> traits;
  // Null unless Berth bound the pod, and it has a claim and a controller.
  std::shared_ptr<const SuccessorKey> successor_key;
  // If the pod is `deleting`, when its grace period ends. Otherwise, until when it is no victim
  // because the API server has refused to evict it.
  Clock::time_point deadline;
  Lifetime lifetime = Lifetime::kService;
  bool admitted = false;
  bool running = false;
  bool deleting = false;
  // The number of the latest list of all pods that had begun when this pod was last seen.
  std::uint32_t listing = 0;
};

// Room on one node that is charged to a pod which is not bound yet. UnboundPods derives these from
// its pods' states, and decides when they end.
struct PendingCharge {
  enum class Kind : std::uint8_t {
    kReservation,  // The pod is being bound. The room is kept from every other pod.
    kNomination,   // The pod's status names the node. A pod of higher priority may take the room.
  };

  Kind kind = Kind::kReservation;
  std::string uid;
  SharedDemand demand;
  std::shared_ptr<const Placement> placement;  // Null for a nomination, which names only the node.
  std::string owner_kind;
  std::vector<std::string> claims;
};

// A pod that the scheduler is trying to place.
struct PendingPod {
  std::string ns;
  std::string name;
  std::string uid;
  SharedDemand demand;
  // The pod needs a NUMA node or a disk, and has a PersistentVolumeClaim that is not bound. The
  // scheduler binds the claim before it calls bind. That takes seconds, and a local volume then
  // ties the pod to that node for good.
  bool awaits_volume = false;
  std::string owner_kind;
  std::vector<std::string> claims;
  std::shared_ptr<const PodTraits> traits;

  PodIdentity Identity() const { return {uid, demand->priority, owner_kind, claims}; }
  Hold NewHold(Hold::Reason reason, Placement placement, Clock::time_point now,
               Clock::duration lasting) const {
    return {.reason = reason,
            .ns = ns,
            .name = name,
            .uid = uid,
            .demand = demand,
            .placement = std::move(placement),
            .since = now,
            .until = now + lasting,
            .owner = {owner_kind},
            .claims = claims};
  }
};

}  // namespace berth::extender
