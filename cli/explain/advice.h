// For a pod that a node refuses: what is short there, and the smallest request that would fit.
#pragma once

#include <string>
#include <vector>

#include "cli/shared/snapshot.h"

namespace berth::cli {

struct Change {
  std::string text;  // "cpu: 3", "cpu: 3 and memory: 6Gi" or "berth.dev/numa: 2".
  Demand demand;     // Checked to fit the node as it is now.
  // How much the pod gives up: the shares by which its requests are cut, added up. Taking another
  // number of NUMA nodes or disks, or dropping a wish, counts as a fixed share.
  double cost = 0;
};

// Each of these is enough by itself, cheapest first. Several requests are cut at once only where
// cutting no single one will do.
std::vector<Change> ChangesThatFit(const ClusterSnapshot& cluster, const NodeInfo& info,
                                   const Demand& demand);

// With numbers: "needs 4 cpu on one NUMA node; worker-3 has 3 + 3". One line for each resource.
std::vector<std::string> Shortfalls(const ClusterSnapshot& cluster, const NodeInfo& info,
                                    const Demand& demand, const Refusal& refusal);

// "4 cpu", "8 GiB memory".
std::string AmountOf(Amount amount, Resource resource, Unit unit);

}  // namespace berth::cli
