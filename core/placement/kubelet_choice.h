// Checks for a pod whose NUMA nodes Berth does not choose: one that follows another plugin's
// devices, and one that the kubelet's Topology Manager aligns.
#pragma once

#include "core/model/node.h"
#include "core/placement/refusal.h"

namespace berth {

// Returns the refusal if the pod has berth.dev/near, and the report does not give the NUMA node of
// every such device that the Node has.
std::optional<Refusal> CheckDeviceTopology(const Node& node, const Demand& demand);

// Returns each NUMA node that has a free device of `demand.near`, those with most first. If too few
// devices seem to be free, the report is behind, and all NUMA nodes are returned.
//
// For example, a pod asks for 2 GPUs, and NUMA node 0 has 2 free and NUMA node 1 has one. The pod
// can get NUMA node 0 alone, or both. So all of it must fit on 0, and half of it on 1.
std::vector<PossibleNumaNode> PossibleNumaNodes(const Node& node, const Demand& demand);

// Returns a resource of which the NUMA node has too little for the pod's part.
std::optional<Resource> LackingOn(const Node& node, const Demand& demand, PossibleNumaNode numa,
                                  Basis basis);

// For a node on which the kubelet aligns pods: returns the refusal if it might fail this one. The
// whole pod must fit one NUMA node, which is enough under both of the Topology Manager's scopes.
std::optional<Refusal> CheckKubeletAlignment(const Node& node, const Demand& demand);

// Whether the pod is charged on several NUMA nodes, since the kubelet's choice is not known yet.
bool AwaitsKubeletChoice(const Node& node, const Demand& demand, const Placement& placement);

// For a simulation, in which no kubelet chooses: returns the placement as the node would most
// likely report it. `node` does not have the pod yet.
Placement WithLikeliestChoice(const Node& node, const Demand& demand, Placement placement);

}  // namespace berth
