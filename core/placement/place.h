// The one placement function of the extender, the plugin and `plan`. Pure and deterministic.
#pragma once

#include <optional>
#include <variant>

#include "core/model/node.h"
#include "core/model/volumes.h"
#include "core/placement/refusal.h"

namespace berth {

struct Fit {
  Placement placement;
  double score = 0;  // 0 to 1, higher is better. Comparable between nodes for one pod.
};
using Verdict = std::variant<Fit, Refusal>;

// What is wrong with the request whatever the node, if anything. Place() checks this too.
std::optional<Refusal> CheckDemand(const Demand& demand, const Policy& policy);

// Where on `node` the pod should go. Prefers NUMA nodes with local disks, then close ones, then
// what the strategy likes best. Resources that are none of Berth's business (a GPU, the pod count)
// are left to CheckAllocatable().
Verdict Place(const Node& node, const Demand& demand, const Policy& policy,
              const Volumes& volumes = {});

// Place()'s verdict without the placement, which is quicker.
struct Rating {
  std::optional<Refusal> refusal;
  double score = 0;
};
Rating Rate(const Node& node, const Demand& demand, const Policy& policy, const Volumes& volumes);

// For a pod that is on the node already, fit or not. Takes Place()'s answer if there is one, else
// sets aside first the load, then room itself, and overbooks least. The placement has fewer pools
// than the pod wants only if the node has no more.
struct Settled {
  Placement placement;
  bool overbooked = false;
};
Settled Settle(const Node& node, const Demand& demand, const Policy& policy,
               const Volumes& volumes = {});

// Whether a proposal is well formed and requests alone still allow it in the NUMA nodes and disks
// that it names. Load does not count.
bool Allows(const Node& node, const Demand& demand, const Placement& placement,
            const Volumes& volumes = {});

// The stock scheduler's check: every request, and the pod itself, within the Node's allocatable.
// `node` must have been built from `facts`.
std::optional<Refusal> CheckAllocatable(const Node& node, const NodeFacts& facts,
                                        const Demand& demand);

}  // namespace berth
