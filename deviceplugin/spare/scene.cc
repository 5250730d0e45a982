#include "deviceplugin/spare/scene.h"

#include <fmt/core.h>

#include <cmath>

namespace berth::plugin {

Amount SizeForPods(const Supply& supply, int pool, const NodeFacts& facts) {
  const Amount size = std::min(supply.physical, supply.offered);
  if (pool != kWholeNode) return size;
  return std::min(size, facts.allocatable.Find(supply.resource).value_or(kUnlimited));
}

std::vector<int> Scene::Pools() const {
  std::vector<int> pools;
  for (const NumaNode& numa : survey.report.numa_nodes) pools.push_back(numa.id);
  pools.push_back(kWholeNode);
  return pools;
}

const Supply& Scene::SupplyOf(int pool, Resource resource) const {
  return *FindResource(SuppliesIn(survey.report, pool), resource);
}

Amount Scene::SizeOf(int pool, Resource resource) const {
  return SizeForPods(SupplyOf(pool, resource), pool, facts);
}

Amount Scene::Intruding(Amount outside, int pool, Resource resource) const {
  return Excess(outside, SupplyOf(pool, resource).physical - SizeOf(pool, resource));
}

ByPool Scene::Spread(Amount amount, Resource resource, const std::vector<int>& numa_nodes) const {
  ByPool parts;
  parts.Add(kWholeNode, amount);
  for (const int id : numa_nodes) parts.Add(id, Share(amount, std::ssize(numa_nodes)));
  if (!numa_nodes.empty()) return parts;
  const auto whole =
      static_cast<double>(std::max<Amount>(SupplyOf(kWholeNode, resource).physical, 1));
  for (const NumaNode& numa : survey.report.numa_nodes) {
    const double share =
        static_cast<double>(FindResource(numa.resources, resource)->physical) / whole;
    parts.Add(numa.id, Factor{std::llround(share * Factor::kOne)}.Times(amount));
  }
  return parts;
}

ByPool Scene::OwnCpus(const PlacedPod& placed) const {
  ByPool own;
  const auto add = [&](int id, Amount cpu) {
    own.Add(id, cpu);
    own.Add(kWholeNode, cpu);
  };
  for (const Grant& grant : placed.placement.grants) {
    if (grant.resource == kCpu) add(grant.numa_node, grant.amount);
  }
  const auto exclusive = accounting.exclusive.find(placed.pod->kubelet_uid);
  if (exclusive == accounting.exclusive.end()) return own;
  for (const Topology::Numa& numa : survey.machine.topology.numa)
    add(numa.id, 1000 * std::ssize(Common(numa.cpus, exclusive->second)));
  return own;
}

Amount Scene::OrdinaryUse(const PoolUse& use, int pool) const {
  Amount ordinary = Excess(use.all_pods[pool], use.left_over[pool]);
  for (const PlacedPod& placed : accounting.pods) {
    if (placed.pod->demand.spare) ordinary = Excess(ordinary, use.Of(placed, pool));
  }
  return ordinary;
}

std::string Scene::NameOf(int pool) {
  return pool == kWholeNode ? "the node" : fmt::format("NUMA node {}", pool);
}

}  // namespace berth::plugin
