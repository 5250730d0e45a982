#include "core/placement/place.h"

#include "core/model/rate_quota.h"
#include "core/placement/kubelet_choice.h"
#include "core/placement/pool_choice.h"
#include "core/placement/score.h"
#include "core/units/floors.h"

namespace berth {
namespace {

using Code = Refusal::Code;

// Whether only a node's report can vouch for the resource.
bool NeedsReport(Resource resource, const Node& node, const Policy& policy) {
  if (resource.IsNative()) return false;
  return resource.IsBuiltIn() || resource.IsSpare() || node.Reports(resource) ||
         FindResource(policy.types, resource) != nullptr;
}

bool IsCritical(const Demand& demand, const Policy& policy) {
  return demand.priority >= policy.critical_priority;
}

std::optional<Refusal> CheckReportIsUsable(const Node& node, const Demand& demand,
                                           const Policy& policy) {
  if (!node.has_report()) return Refusal{Code::kNoReport};
  if (node.stale() && !IsCritical(demand, policy)) return Refusal{Code::kStaleReport};
  if (node.observing()) return Refusal{Code::kObserving};
  return std::nullopt;
}

std::optional<Refusal> CheckReport(const Node& node, const Demand& demand, const Policy& policy) {
  if (demand.PinsWithoutSlot()) {
    if (auto refusal = CheckReportIsUsable(node, demand, policy)) return refusal;
  }
  for (const Amounts::Entry& entry : demand.requests) {
    const Resource resource = entry.resource;
    if (!NeedsReport(resource, node, policy)) continue;
    if (auto refusal = CheckReportIsUsable(node, demand, policy)) return refusal;
    if (node.UnitConflicts(resource)) return Refusal{Code::kUnitConflict, resource};
    if (!IsSlotResource(resource) && !node.Reports(resource)) {
      return Refusal{Code::kNotOffered, resource};
    }
  }
  if (MustWaitForPlugin(node, demand, policy)) return Refusal{Code::kPluginStopping};
  return std::nullopt;
}

std::optional<Refusal> CheckWholeNode(const Node& node, const Demand& demand, const Policy& policy,
                                      Basis basis, bool pinned) {
  for (const Amounts::Entry& entry : demand.requests) {
    const Account* account = FindResource(node.whole(), entry.resource);
    if (account == nullptr || account->Room(basis) >= entry.amount) continue;
    if (!entry.resource.IsNative() && !NeedsReport(entry.resource, node, policy)) continue;
    if (entry.resource == kNuma && pinned &&
        node.pool_count(Scope::kNuma) < std::ssize(demand.slots[Scope::kNuma])) {
      return Refusal{Code::kTooFewNumaNodes, kNuma};
    }
    basis.load = false;
    return Refusal{account->Room(basis) >= entry.amount ? Code::kOutsideLoad : Code::kNodeFull,
                   entry.resource};
  }
  return std::nullopt;
}

Search SearchFor(const Node& node, const Demand& demand, const Policy& policy, bool pinned) {
  return {.basis = {.load = LoadRefuses(node, demand, policy),
                    .bound_memory = pinned && demand.bind_memory},
          .strategy = policy.strategy,
          .mix = policy.mix.get()};
}

// Chooses the disks to suit the likeliest NUMA node, which is the first of `possible`.
Verdict ChooseBeside(const Node& node, const Demand& demand, const Volumes& volumes, Search search,
                     std::vector<PossibleNumaNode> possible) {
  const int likeliest = node.report().NumaIndex(possible.front().id);
  search.given_numa = {&likeliest, 1};
  Verdict verdict = ChoosePools(node, demand, volumes, search, /*pinned=*/true);
  if (Fit* fit = std::get_if<Fit>(&verdict)) {
    fit->placement.numa_nodes.clear();
    fit->placement.possible = std::move(possible);
  }
  return verdict;
}

Verdict FollowDevices(const Node& node, const Demand& demand, const Volumes& volumes,
                      const Search& search) {
  std::vector<PossibleNumaNode> possible = PossibleNumaNodes(node, demand);
  std::optional<Resource> lacking;
  std::erase_if(possible, [&](PossibleNumaNode numa) {
    const std::optional<Resource> resource = LackingOn(node, demand, numa, search.basis);
    if (!lacking) lacking = resource;
    return resource.has_value();
  });
  if (possible.empty() || (lacking && !demand.numa_preferred))
    return Refusal{Code::kFullBesideDevice, lacking.value_or(Resource())};
  Verdict verdict = ChooseBeside(node, demand, volumes, search, std::move(possible));
  if (Fit* fit = std::get_if<Fit>(&verdict); fit != nullptr && lacking) fit->score -= kPinnedBonus;
  return verdict;
}

bool FitsInEqualParts(const Node& node, const Demand& demand, const std::vector<int>& ids,
                      Basis basis) {
  return std::ranges::none_of(ids, [&](int id) {
    return LackingOn(node, demand, {id, static_cast<int>(ids.size())}, basis).has_value();
  });
}

// An exclusive pod is charged whole cores, which can be more than it requested.
bool WholeNodeHasCores(const Node& node, const Demand& demand, const Placement& placement,
                       Basis basis) {
  const Account* cpu = demand.exclusive ? FindResource(node.whole(), kCpu) : nullptr;
  return cpu == nullptr || cpu->Room(basis) >= WholeNodeCpu(node, demand, placement);
}

// The checks that depend on which pools the pod gets.
std::optional<Refusal> CheckPlacement(const Node& node, const Demand& demand,
                                      const Placement& placement, Basis basis) {
  if (!WholeNodeHasCores(node, demand, placement, basis)) return Refusal{Code::kNoFreeCores, kCpu};
  if (const auto resource = ExceedsAllowance(node, demand, placement))
    return Refusal{Code::kOverQuota, *resource};
  return std::nullopt;
}

Verdict Attempt(const Node& node, const Demand& demand, const Policy& policy,
                const Volumes& volumes, bool pinned, bool score_only) {
  const bool by_kubelet = pinned && !node.can_pin();
  if (by_kubelet && !node.KubeletPins(demand)) return Refusal{Code::kNumaUnavailable, kNuma};
  if (pinned && demand.exclusive && !node.Reports(kExclusiveCores))
    return Refusal{Code::kNotOffered, kExclusiveCores};
  Search search = SearchFor(node, demand, policy, pinned);
  search.score_only = score_only && demand.rate_allowance.empty() && !demand.exclusive;
  std::optional<Refusal> refusal = CheckWholeNode(node, demand, policy, search.basis, pinned);
  if (!refusal) refusal = CheckDeviceTopology(node, demand);
  if (!refusal && node.kubelet_aligns()) refusal = CheckKubeletAlignment(node, demand);
  if (refusal) return *refusal;
  pinned &= !by_kubelet;
  Verdict verdict = pinned && demand.FollowsDevices()
                        ? FollowDevices(node, demand, volumes, search)
                        : ChoosePools(node, demand, volumes, search, pinned);
  if (Fit* fit = std::get_if<Fit>(&verdict)) {
    if (by_kubelet && demand.numa_preferred) fit->score += kPinnedBonus;
    refusal = CheckPlacement(node, demand, fit->placement, search.basis);
  }
  return refusal ? *refusal : std::move(verdict);
}

Verdict Evaluate(const Node& node, const Demand& demand, const Policy& policy,
                 const Volumes& volumes, bool score_only) {
  if (auto refusal = CheckDemand(demand, policy)) return *refusal;
  if (auto refusal = CheckReport(node, demand, policy)) return *refusal;
  const bool pinned = !demand.slots[Scope::kNuma].empty();
  Verdict verdict = Attempt(node, demand, policy, volumes, pinned, score_only);
  // Where it could be pinned, a pod that follows its devices must fit beside one of them.
  if (pinned && demand.numa_preferred && !(demand.FollowsDevices() && node.can_pin()) &&
      std::holds_alternative<Refusal>(verdict)) {
    return Attempt(node, demand, policy, volumes, false, score_only);
  }
  return verdict;
}

// Calls `choose` for a pod that cannot be refused: with load, then without, and then overbooking.
Settled ChooseAtAnyCost(Search search, absl::FunctionRef<Verdict(const Search&)> choose) {
  for (const bool load : {search.basis.load, false}) {
    search.basis.load = load;
    Verdict verdict = choose(search);
    if (Fit* fit = std::get_if<Fit>(&verdict)) return {std::move(fit->placement)};
  }
  search.overbook = true;
  return {std::get<Fit>(choose(search)).placement, true};
}

}  // namespace

bool LoadRefuses(const Node& node, const Demand& demand, const Policy& policy) {
  return node.load_refuses() && !IsCritical(demand, policy);
}

bool MustWaitForPlugin(const Node& node, const Demand& demand, const Policy& policy) {
  if (!node.plugin_stopping()) return false;
  // A critical pod is no exception: the kubelet would fail it for good.
  if (demand.NeedsSlots()) return true;
  // Nothing would move the pod off other pods' exclusive cores. The plugin's own pod is critical.
  return !node.stale() && !node.report().exclusive.empty() && !IsCritical(demand, policy);
}

std::optional<Refusal> CheckDemand(const Demand& demand, const Policy& policy) {
  if (!demand.problem.empty()) return Refusal{Code::kBadRequest};
  for (const Amounts::Entry& entry : demand.requests) {
    const Amount floor = FloorOf(entry.resource);
    if (floor > 0 && entry.amount < floor * demand.DisksSharing(entry.resource)) {
      return Refusal{Code::kAmountTooSmall, entry.resource};
    }
  }
  for (const ResourceType& type : policy.types) {
    const Amount request = demand.requests[type.resource];
    if (request > 0 && request < type.min) return Refusal{Code::kBelowMinimum, type.resource};
    if (request > type.max) return Refusal{Code::kAboveMaximum, type.resource};
  }
  return std::nullopt;
}

Verdict Place(const Node& node, const Demand& demand, const Policy& policy,
              const Volumes& volumes) {
  return Evaluate(node, demand, policy, volumes, /*score_only=*/false);
}

Rating Rate(const Node& node, const Demand& demand, const Policy& policy, const Volumes& volumes) {
  const Verdict verdict = Evaluate(node, demand, policy, volumes, /*score_only=*/true);
  if (const Fit* fit = std::get_if<Fit>(&verdict)) return {.score = fit->score};
  return {.refusal = std::get<Refusal>(verdict)};
}

Settled Settle(const Node& node, const Demand& demand, const Policy& policy,
               const Volumes& volumes) {
  const bool pinnable = !demand.slots[Scope::kNuma].empty() && node.can_pin();
  const Search pinned = SearchFor(node, demand, policy, pinnable);
  if (pinnable && demand.FollowsDevices() && node.pool_count(Scope::kNuma) > 0) {
    return ChooseAtAnyCost(pinned, [&](const Search& search) {
      return ChooseBeside(node, demand, volumes, search, PossibleNumaNodes(node, demand));
    });
  }
  return ChooseAtAnyCost(pinned, [&](Search search) {
    if (pinnable && !(demand.numa_preferred && search.overbook)) {
      Verdict verdict = ChoosePools(node, demand, volumes, search, /*pinned=*/true);
      if (std::holds_alternative<Fit>(verdict) || !demand.numa_preferred) return verdict;
    }
    search.basis.bound_memory = false;
    return ChoosePools(node, demand, volumes, search, /*pinned=*/false);
  });
}

bool FitsNumaNodes(const Node& node, const Demand& demand, const std::vector<int>& ids) {
  return FitsInEqualParts(node, demand, ids, {.load = false, .bound_memory = demand.bind_memory});
}

bool CanGiveCores(const Node& node, const Demand& demand, const std::vector<int>& ids,
                  const Policy& policy) {
  Demand cpu_only = demand;
  cpu_only.requests = {{kCpu, demand.requests[kCpu]}};
  const Basis basis = SearchFor(node, demand, policy, /*pinned=*/true).basis;
  return FitsInEqualParts(node, cpu_only, ids, basis) &&
         WholeNodeHasCores(node, cpu_only, {.numa_nodes = ids}, basis);
}

Settled SettleOn(const Node& node, const Demand& demand, const std::vector<int>& ids,
                 const Policy& policy, const Volumes& volumes) {
  const bool fits = FitsNumaNodes(node, demand, ids);
  std::vector<int> indexes;
  for (const int id : ids) {
    const int index = node.report().NumaIndex(id);
    if (index >= 0 && (fits || !demand.numa_preferred)) indexes.push_back(index);
  }
  const bool pinned = !indexes.empty();
  Search first = SearchFor(node, demand, policy, pinned);
  first.given_numa = indexes;
  Settled settled = ChooseAtAnyCost(first, [&](const Search& search) {
    return ChoosePools(node, demand, volumes, search, pinned);
  });
  settled.overbooked |= pinned && !fits;
  return settled;
}

bool Allows(const Node& node, const Demand& demand, const Placement& placement,
            const Volumes& volumes) {
  if (!node.Describes(demand, placement)) return false;
  const Report& report = node.report();
  // An extender that knew of no local volume has charged the default disk, and is not at fault.
  const bool saw_no_volume = demand.claims_inferred && placement.volume_disks.empty();
  if (!saw_no_volume && volumes.CorrectedDisks(demand.claims, report, placement.volume_disks))
    return false;
  if (!placement.numa_nodes.empty() && !report.numa_refusal.empty()) return false;
  for (const std::string& id : placement.disks) {
    if (!node.OffersScratch(report.DiskIndex(id), demand.disk_class)) return false;
  }
  Node charged = node;
  charged.Charge(demand, placement);
  const Basis basis{.load = false,
                    .bound_memory = demand.bind_memory && !placement.numa_nodes.empty()};
  bool allowed = true;
  node.ForEachCharge(demand, placement, [&](PoolRef ref, Resource resource, Amount) {
    if (ref.scope == Scope::kNode || (ref.scope == Scope::kNuma && !node.can_pin())) return;
    const Account* account = FindResource(charged.pool(ref), resource);
    allowed &= account != nullptr ? account->Room(basis) >= 0 : resource == kNuma;
  });
  return allowed;
}

std::optional<Refusal> CheckAllocatable(const Node& node, const NodeFacts& facts,
                                        const Demand& demand) {
  const auto free = [&](Resource resource) {
    const Account* account = FindResource(node.whole(), resource);
    return account == nullptr ? 0 : facts.allocatable[resource] - account->requested;
  };
  if (facts.allocatable.Find(kPods) && free(kPods) < 1)
    return Refusal{Code::kNotAllocatable, kPods};
  for (const Amounts::Entry& entry : demand.requests) {
    if (free(entry.resource) < entry.amount) return Refusal{Code::kNotAllocatable, entry.resource};
  }
  return std::nullopt;
}

}  // namespace berth
