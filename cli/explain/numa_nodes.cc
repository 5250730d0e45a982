#include "cli/explain/numa_nodes.h"

#include <fmt/core.h>

#include "cli/explain/advice.h"
#include "core/placement/candidates.h"
#include "core/placement/place.h"
#include "core/text.h"
#include "core/units/quantity.h"

namespace berth::cli {
namespace {

std::string Cpus(Amount millicores) {
  return FormatAmount(std::max<Amount>(millicores, 0), Unit::kCores);
}

std::string CoresOn(const Node& node, const Demand& demand, int index, Basis basis) {
  const Pool pool = node.pool({Scope::kNuma, index});
  const Account* cpu = FindResource(pool, kCpu);
  const Account* cores = FindResource(pool, kExclusiveCores);
  if (cpu == nullptr || cores == nullptr) return "offers no exclusive cores";
  const Charges needs = NumaCharges(node, demand, index, demand.slots[Scope::kNuma].size(), 1);
  return fmt::format(
      "needs {} core(s), charged as {} cpu; {} core(s) can be given with one left shared, and {} "
      "cpu is free after {} for pods and {} for outside load",
      FindResource(needs, kExclusiveCores)->amount, Cpus(FindResource(needs, kCpu)->amount),
      std::max<Amount>(cores->Room(), 0), Cpus(cpu->Room(basis)), Cpus(cpu->requested),
      Cpus(cpu->Room({.load = false}) - cpu->Room(basis)));
}

}  // namespace

std::vector<std::string> ExplainNumaNodes(const ClusterSnapshot& cluster, const NodeInfo& info,
                                          const Demand& demand, const Refusal& refusal) {
  using enum Refusal::Code;
  const Refusal::Code code = refusal.code;
  if (code != kNoFreeCores && code != kFullBesideDevice && code != kKubeletWouldReject) return {};
  const Node& node = info.node;
  const Basis basis{.load = LoadRefuses(node, demand, cluster.policy),
                    .bound_memory = demand.bind_memory};
  std::vector<std::string> lines = {
      info.object.name + Describe(refusal, demand).substr(std::string_view("node(s)").size())};
  for (int index = 0; index < node.pool_count(Scope::kNuma); ++index) {
    const NumaNode& numa = node.report().numa_nodes[index];
    std::vector<std::string> rooms;
    for (const Account& account : node.pool({Scope::kNuma, index})) {
      const Resource resource = account.resource;
      const bool matters =
          code == kKubeletWouldReject
              ? FindResource(numa.kubelet, resource) != nullptr && KubeletNeed(demand, resource) > 0
              : (resource != kNuma && demand.requests[resource] > 0) ||
                    (resource == kExclusiveCores && demand.exclusive);
      if (!matters) continue;
      rooms.push_back(AmountOf(std::max<Amount>(account.Room(basis), 0), resource,
                               cluster.UnitOf(resource, info)));
    }
    lines.push_back(fmt::format(
        "  NUMA node {}: {}", numa.id,
        code == kNoFreeCores ? CoresOn(node, demand, index, basis) : Join(rooms, ", ") + " free"));
  }
  if (const Account* whole = FindResource(node.whole(), kCpu); whole && code == kNoFreeCores)
    lines.push_back(fmt::format("  the whole node: {} cpu is free", Cpus(whole->Room(basis))));
  return lines;
}

}  // namespace berth::cli
