// For a pod that a node refuses, works out what the node is short of, and how the pod's request
// could be changed to fit.
#pragma once

#include <string>
#include <vector>

#include "cli/shared/snapshot.h"

namespace berth::cli {

// One change to the pod that makes it fit.
struct Change {
  // What to ask for, such as "cpu: 3", "cpu: 3 and memory: 6Gi" or "berth.dev/numa: 2".
  std::string text;
  Demand demand;  // The changed demand, which has been checked to fit the node.
  // How much the pod gives up. Cutting a request by a quarter costs 0.25, and the costs of several
  // cuts add up. Taking a different number of pools, or dropping an annotation, has a fixed cost.
  double cost = 0;
};

// Returns changes of which any one is enough, the cheapest first. A change cuts several requests at
// once only if cutting a single request is never enough.
std::vector<Change> ChangesThatFit(const ClusterSnapshot& cluster, const NodeInfo& info,
                                   const kube::Pod& pod);

// Returns one line for each resource that is short, such as "needs 4 cpu on one NUMA node; worker-3
// has 3 + 3". If the refusal is not about room, it returns one line that describes the refusal.
std::vector<std::string> Shortfalls(const ClusterSnapshot& cluster, const NodeInfo& info,
                                    const Demand& demand, const Refusal& refusal);

// Writes an amount with its resource, such as "4 cpu" or "8 GiB memory".
std::string AmountOf(Amount amount, Resource resource, Unit unit);

}  // namespace berth::cli
