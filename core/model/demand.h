// What a pod asks of a node, reduced from its containers as Kubernetes does it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/model/pool_kind.h"

namespace berth {

struct Container {
  enum class Kind { kInit, kSidecar, kApp };
  std::string name;
  Kind kind = Kind::kApp;
  Amounts requests;
  bool operator==(const Container&) const = default;
};

struct PodResources {
  std::vector<Container> containers;  // Init containers and sidecars in their order, then the rest.
  Amounts pod_level;                  // spec.resources.requests
  Amounts overhead;
};

// The greater of all app containers with all sidecars, and of each init container with the sidecars
// before it. Pod-level requests replace that, and overhead is added last.
Amounts EffectiveRequests(const PodResources& pod);

// Equal demands get equal answers from Place(), so many pods can share one.
struct Demand {
  Amounts requests;  // Effective requests; none is 0.
  // One entry for each NUMA node or disk that the pod wants: the slots that its containers take
  // there. Two containers that ask for 2 and for 1 give {2, 1}. Never increasing.
  ByPoolKind<std::vector<int>> slots;
  bool numa_preferred = false;  // Runs unpinned where no NUMA node fits.
  bool bind_memory = true;
  std::int32_t priority = 0;
  std::string disk_class;
  std::vector<std::string> claims;  // "namespace/name" of each claim in berth.dev/volumes.
  std::string problem;              // Not empty: no node can take the pod, and this is why.

  // Whether the node must choose a NUMA node or a disk for it.
  bool NeedsPlacement() const { return NeedsSlots() || !claims.empty(); }
  // Whether it holds devices of the plugin, without which the kubelet cannot admit it.
  bool NeedsSlots() const { return !slots[Scope::kNuma].empty() || !slots[Scope::kDisk].empty(); }
  // Over how many disks the request for a disk resource is divided, at most. Bandwidth and IOPS
  // follow the pod's volumes if it names any; otherwise everything follows its scratch disks.
  Amount DisksSharing(Resource resource) const {
    if (resource.IsDiskRate() && !claims.empty()) return std::ssize(claims);
    return std::max<Amount>(std::ssize(slots[Scope::kDisk]), 1);
  }
  std::size_t Hash() const;
  bool operator==(const Demand&) const = default;
};

// The requests and slots of `pod`, with `problem` set if its `numa` or `disk` counts make no sense.
Demand DemandOf(const PodResources& pod);

}  // namespace berth
