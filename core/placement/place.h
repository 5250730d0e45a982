// Decides whether a pod fits a node, and on which NUMA nodes and disks. The extender, the plugin
// and `plan` all call these functions, so they give the same answer. The functions are pure: they
// keep no state, and may be called from any thread.
#pragma once

#include <optional>
#include <variant>

#include "core/model/node.h"
#include "core/model/volumes.h"
#include "core/placement/refusal.h"

namespace berth {

struct Fit {
  Placement placement;
  // From 0 to 1, and higher is better. Scores of one pod on different nodes can be compared.
  double score = 0;
};
using Verdict = std::variant<Fit, Refusal>;

// Returns the refusal that every node would give, if the request itself is invalid. Place() makes
// this check too.
std::optional<Refusal> CheckDemand(const Demand& demand, const Policy& policy);

// Returns where on `node` the pod should go, or why it does not fit. Among the NUMA nodes with
// room, it prefers those with local disks, then those that are close together, then those that the
// strategy scores highest. It does not check resources that Berth does not manage, such as GPUs or
// the number of pods; CheckAllocatable() does.
Verdict Place(const Node& node, const Demand& demand, const Policy& policy,
              const Volumes& volumes = {});

// The score is meaningful only if there is no refusal.
struct Rating {
  std::optional<Refusal> refusal;
  double score = 0;
};
// Gives the same answer as Place() without building the placement, which makes it quicker for
// comparing many nodes.
Rating Rate(const Node& node, const Demand& demand, const Policy& policy, const Volumes& volumes);

struct Settled {
  Placement placement;
  // The pod's requests exceed the room of some pool in the placement.
  bool overbooked = false;
};
// Places a pod that is already bound to the node, and therefore cannot be refused. It chooses as
// Place() does if there is room. Failing that it ignores outside load, and failing that it
// overbooks the pools that lack least. The placement has fewer pools than the pod asks for only if
// the node has no more.
Settled Settle(const Node& node, const Demand& demand, const Policy& policy,
               const Volumes& volumes = {});

// Whether outside load takes room away from this pod on this node, which is Basis::load.
bool LoadRefuses(const Node& node, const Demand& demand, const Policy& policy);

// Whether the node's plugin is stopping, and the pod cannot be let in without it.
bool MustWaitForPlugin(const Node& node, const Demand& demand, const Policy& policy);

// Whether the pod asks to be pinned, and with this placement neither Berth nor the kubelet will.
inline bool RunsUnpinned(const Node& node, const Demand& demand, const Placement& placement) {
  return !demand.slots[Scope::kNuma].empty() && placement.numa_nodes.empty() &&
         placement.possible.empty() && !node.KubeletPins(demand);
}

// Whether the pod fits in equal parts on the NUMA nodes with these `ids`, load aside.
bool FitsNumaNodes(const Node& node, const Demand& demand, const std::vector<int>& ids);
// Whether the other pods and outside load leave the CPU for an exclusive pod's cores, on those NUMA
// nodes and on the whole node. A pod that lacks memory or bandwidth can still have its cores.
bool CanGiveCores(const Node& node, const Demand& demand, const std::vector<int>& ids,
                  const Policy& policy);
// As Settle(), for a pod whose devices are known to be on the NUMA nodes with these `ids`. It stays
// unpinned if there are none, or if it only prefers to be pinned and does not fit there.
Settled SettleOn(const Node& node, const Demand& demand, const std::vector<int>& ids,
                 const Policy& policy, const Volumes& volumes = {});

// Whether the plugin should follow a proposed placement: it is well formed, it does not contradict
// what `volumes` says about the pod's claims, and its pools have room for the pod. Outside load is
// ignored, since it may have risen after the pod was bound.
bool Allows(const Node& node, const Demand& demand, const Placement& placement,
            const Volumes& volumes = {});

// Makes kube-scheduler's own check: the pod and each of its requests must fit within the Node's
// allocatable. `node` must have been built from `facts`.
std::optional<Refusal> CheckAllocatable(const Node& node, const NodeFacts& facts,
                                        const Demand& demand);

}  // namespace berth
