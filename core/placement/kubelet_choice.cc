#include "core/placement/kubelet_choice.h"

#include "core/placement/candidates.h"

namespace berth {
namespace {

// The resources that the kubelet gives out on some NUMA node, with what the pod needs of them.
Amounts KubeletNeeds(const Report& report, const Demand& demand) {
  Amounts needs;
  for (const NumaNode& numa : report.numa_nodes) {
    for (const KubeletSupply& supply : numa.kubelet) {
      if (const Amount need = KubeletNeed(demand, supply.resource))
        needs.Set(supply.resource, need);
    }
  }
  return needs;
}

const Amounts::Entry* FindLacking(const Node& node, int index, const Amounts& needs) {
  const auto lacking = std::ranges::find_if(needs, [&](const Amounts::Entry& need) {
    return RoomIn(node.pool({Scope::kNuma, index}), need.resource, {}) < need.amount;
  });
  return lacking == needs.end() ? nullptr : &*lacking;
}

}  // namespace

std::optional<Refusal> CheckDeviceTopology(const Node& node, const Demand& demand) {
  if (!demand.FollowsDevices()) return std::nullopt;
  Amount located = 0;
  for (const NumaNode& numa : node.report().numa_nodes) {
    if (const KubeletSupply* devices = FindResource(numa.kubelet, demand.near))
      located = SaturatingAdd(located, devices->total);
  }
  const Account* all = FindResource(node.whole(), demand.near);
  if (located > 0 && (all == nullptr || all->Capacity() <= located)) return std::nullopt;
  return Refusal{Refusal::Code::kNoDeviceTopology, demand.near};
}

std::vector<PossibleNumaNode> PossibleNumaNodes(const Node& node, const Demand& demand) {
  struct Free {
    int id = 0;
    Amount devices = 0;
  };
  const std::vector<NumaNode>& numa_nodes = node.report().numa_nodes;
  std::vector<Free> free;
  Amount all_free = 0;
  for (int index = 0; index < std::ssize(numa_nodes); ++index) {
    const Amount devices = RoomIn(node.pool({Scope::kNuma, index}), demand.near, {});
    if (devices <= 0) continue;
    free.push_back({numa_nodes[index].id, devices});
    all_free = SaturatingAdd(all_free, devices);
  }
  const Amount wanted = demand.requests[demand.near];
  std::vector<PossibleNumaNode> possible;
  if (all_free < wanted) {
    for (const NumaNode& numa : numa_nodes) possible.push_back({numa.id});
    return possible;
  }
  std::ranges::stable_sort(free, std::greater<>(), &Free::devices);
  for (const Free& own : free) {
    possible.push_back({own.id});
    Amount found = own.devices;
    for (auto other = free.begin(); found < wanted; ++other) {
      if (other->id == own.id) continue;
      found = SaturatingAdd(found, other->devices);
      ++possible.back().parts;
    }
  }
  return possible;
}

std::optional<Resource> LackingOn(const Node& node, const Demand& demand, PossibleNumaNode numa,
                                  Basis basis) {
  const int index = node.report().NumaIndex(numa.id);
  if (index < 0) return kNuma;
  for (const auto& [resource, amount] :
       NumaCharges(node, demand, index, numa.parts, demand.slots[Scope::kNuma].front())) {
    if (RoomIn(node.pool({Scope::kNuma, index}), resource, basis) < amount) return resource;
  }
  return std::nullopt;
}

std::optional<Refusal> CheckKubeletAlignment(const Node& node, const Demand& demand) {
  const Amounts needs = KubeletNeeds(node.report(), demand);
  const Amount init_cpu = needs[kCpu] > 0 ? demand.static_needs.init_cpu : 0;
  std::optional<Resource> all_lack;
  for (int index = 0; index < node.pool_count(Scope::kNuma); ++index) {
    const Pool pool = node.pool({Scope::kNuma, index});
    const Amounts::Entry* lacking = FindLacking(node, index, needs);
    if (lacking == nullptr) return std::nullopt;
    all_lack = !all_lack || all_lack == lacking->resource ? lacking->resource : Resource();
    // The kubelet puts an init container on the first NUMA node where that fits, and then insists
    // that the app containers reuse its CPUs.
    if (init_cpu > 0 && RoomIn(pool, kCpu, {}) >= init_cpu) break;
  }
  return Refusal{Refusal::Code::kKubeletWouldReject, all_lack.value_or(Resource())};
}

bool AwaitsKubeletChoice(const Node& node, const Demand& demand, const Placement& placement) {
  return placement.possible.size() > 1 || (node.kubelet_aligns() && placement.grants.empty() &&
                                           !KubeletNeeds(node.report(), demand).empty());
}

Placement WithLikeliestChoice(const Node& node, const Demand& demand, Placement placement) {
  if (!node.has_kubelet_supplies()) return placement;
  const Amounts needs = KubeletNeeds(node.report(), demand);
  std::vector<int> chosen;
  for (const PossibleNumaNode& numa : placement.possible) {
    if (std::ssize(chosen) < placement.possible.front().parts) chosen.push_back(numa.id);
  }
  if (!chosen.empty()) placement.numa_nodes = chosen;
  placement.possible.clear();
  // The Topology Manager takes the first NUMA node that fits.
  for (int index = 0; node.kubelet_aligns() && index < node.pool_count(Scope::kNuma); ++index) {
    if (chosen.empty() && FindLacking(node, index, needs) == nullptr)
      chosen = {node.report().numa_nodes[index].id};
  }
  for (auto [resource, rest] : needs) {
    for (const int id : chosen) {
      const Pool pool = node.pool({Scope::kNuma, node.report().NumaIndex(id)});
      const Amount granted = std::min(rest, RoomIn(pool, resource, {}));
      if (granted <= 0) continue;
      placement.grants.push_back({id, resource, granted});
      rest -= granted;
    }
  }
  return placement;
}

}  // namespace berth
