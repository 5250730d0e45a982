// What the cache answers to the scheduler's verbs and to the controllers. These are plain values.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/placement/refusal.h"

namespace berth::extender {

// The result of filter. Each node is given by its position in the scheduler's list of candidates.
struct Filtered {
  struct Refused {
    std::size_t at = 0;
    Refusal refusal;
  };
  std::vector<std::size_t> passed;  // The best node comes first.
  // If no node passed, this has every candidate. Otherwise it has only those that were tried.
  std::vector<Refused> refused;

  // The rest is set only when a whole sample is refused. See room/whole_refusal.h.
  std::string sample_reason;  // It takes the place of each refusal's own text.
  struct Others {
    std::string reason;
    bool victims_may_help = false;
    std::vector<std::string> nodes;
  };
  std::vector<Others> others;
};

// The pods that the scheduler would preempt on one node, to make room for a pending pod.
struct Victims {
  std::string node;
  std::vector<std::string> uids;
  std::int64_t budget_violations = 0;  // How many of them a PodDisruptionBudget protects.
};

// Something that the cache has decided about a waiting pod, and that a controller must act on.
struct Notice {
  enum class Kind {
    kEvict,       // Berth is to evict the pod's victims.
    kRetry,       // The scheduler is to try all refused pods again. `name` is that of a Node.
    kPreempting,  // The scheduler has been told to delete the pod's victims.
    kFailed,      // Victims have died, and the pod was not bound in their place.
    kVetoed,
    kNoVictims,
    kCollecting,
  };
  Kind kind = Kind::kEvict;
  std::string ns;
  std::string name;
  std::string uid;
  std::string message;  // For an Event on the pod.
  // For kPreempting: how many victims there are, and how many of those are spare pods.
  std::size_t victims = 0;
  std::size_t spare_victims = 0;
};

// Pods of one node that are to be evicted together.
struct EvictionOrder {
  std::string node;
  std::vector<std::string> victims;  // Their UIDs.
  std::string room;                  // Words the room that is needed, or the shortfall.
  // The pod that preempts, if there is one.
  std::string ns;
  std::string name;
  std::int32_t priority = 0;
};

// A node that the scheduler is to try for a pod. An empty node withdraws the pod's nomination.
struct Trial {
  std::string ns;
  std::string name;
  std::string node;
  bool nominate = false;  // The node must first be written into the pod's status.nominatedNodeName.
};

}  // namespace berth::extender
