#include "core/placement/make_room.h"

#include <algorithm>
#include <map>

namespace berth {
namespace {

using Means = RoomSearch::Means;

constexpr int kNodesSearchedForFewerVictims = 64;
constexpr int kClusterSearchSteps = 4 * kVictimSearchSteps;

// A pod of lower priority is awaited for its whole grace period, as a victim would be.
bool GoesByItself(const RoomSearch& search, const NodePod& pod) {
  return pod.state == NodePod::State::kLeaving ||
         (pod.state == NodePod::State::kLingering &&
          (search.means == Means::kPatience || pod.demand->priority < search.identity.priority));
}

// What the pod costs as a victim, or nothing if it cannot be one. This does not read its traits.
std::optional<std::int32_t> VictimPriority(const RoomSearch& search, const NodePod& pod) {
  if (pod.state != NodePod::State::kStaying || pod.lifetime == Lifetime::kOfNode) {
    return std::nullopt;
  }
  if (search.means == Means::kPatience) {
    if (pod.lifetime == Lifetime::kFinishes) return 0;
    return pod.tied ? std::nullopt : std::optional(1);
  }
  if (search.spare_only && !pod.demand->spare) return std::nullopt;
  const std::int32_t priority = pod.demand->priority;
  return priority < search.identity.priority ? std::optional(priority) : std::nullopt;
}

// Sets `budget` to the one that protects the pod, if any. Returns false if there are several, since
// the API server evicts no such pod.
bool FindBudget(const DisruptionBudgets& budgets, const NodePod& pod,
                const DisruptionBudget*& budget) {
  if (!pod.running) return true;
  const auto covering = budgets.Covering(*pod.traits);
  if (!covering.empty()) budget = covering.front();
  return covering.size() <= 1;
}

std::optional<VictimSet> SearchNode(const RoomSearch& search, const Occupancy& occupancy,
                                    std::span<const std::size_t> forced,
                                    const std::optional<VictimCost>& to_beat, int& steps) {
  std::vector<Evictable> pods;
  std::vector<std::size_t> positions;
  pods.reserve(occupancy.node_pods.size());
  positions.reserve(occupancy.node_pods.size());
  for (std::size_t at = 0; at < occupancy.node_pods.size(); ++at) {
    const NodePod& pod = occupancy.node_pods[at];
    const std::optional<std::int32_t> priority = VictimPriority(search, pod);
    if (!priority || (to_beat && *priority > to_beat->highest_priority) ||
        std::ranges::count(forced, at) != 0) {
      continue;
    }
    const auto matches = [&](const Requirements& term) { return pod.traits->labels.Match(term); };
    if (std::ranges::any_of(search.affinity, matches)) continue;
    Evictable evictable{*priority, pod.demand, pod.placement};
    if (search.means == Means::kEviction && search.budgets != nullptr &&
        !FindBudget(*search.budgets, pod, evictable.budget)) {
      continue;
    }
    pods.push_back(evictable);
    positions.push_back(at);
  }
  std::optional<VictimSet> set = ChooseVictims(search.request, NodeAfter(search, occupancy, forced),
                                               occupancy.facts, pods, to_beat, steps);
  if (!set) return set;
  for (std::size_t& victim : set->victims) victim = positions[victim];
  for (const std::size_t at : forced) {
    if (GoesByItself(search, occupancy.node_pods[at])) continue;
    set->victims.push_back(at);
    set->cost.Add(occupancy.node_pods[at].demand->priority);
  }
  std::ranges::sort(set->victims);
  return set;
}

// How much of `resource` must be freed on the node at the least, load aside. Returns nothing if
// even an empty node would have too little.
std::optional<Amount> LeastToFree(const Node& node, const Demand& demand, Resource resource,
                                  Amount request) {
  constexpr Basis kIdle{.load = false};
  const Account* whole = FindResource(node.whole(), resource);
  if (whole == nullptr || whole->Capacity(kIdle) < request) return std::nullopt;
  const Amount in_whole = Excess(whole->requested, whole->Capacity(kIdle) - request);

  const Scope kind = node.ScopeOf(resource);
  if (kind == Scope::kNode || IsSlotResource(resource)) return in_whole;
  const auto count = std::ssize(demand.slots[kind]);
  const bool berth_must_pin = !demand.numa_preferred && !demand.FollowsDevices() && node.can_pin();
  if (count == 0 || (kind == Scope::kNuma && !berth_must_pin)) return in_whole;
  if (resource.IsDiskRate() && !demand.claims.empty()) return in_whole;
  const Amount share = Share(request, count);
  Amount in_pool = kUnlimited;
  int large_enough = 0;
  for (int index = 0; index < node.pool_count(kind); ++index) {
    // These disks also carry charges that no pod's requests show.
    if (kind == Scope::kDisk && (resource == kDiskSpace || node.disk(index).charges_slots)) {
      return in_whole;
    }
    const Account* account = FindResource(node.pool({kind, index}), resource);
    if (account == nullptr || account->Capacity(kIdle) < share) continue;
    ++large_enough;
    in_pool = std::min(in_pool, Excess(account->requested, account->Capacity(kIdle) - share));
  }
  if (large_enough < count) return std::nullopt;
  return std::max(in_whole, in_pool);
}

// The most of a resource that a pod's departure can free in any one pool.
Amount MostFreed(const Demand& demand, Resource resource) {
  return demand.exclusive && resource == kCpu ? kUnlimited : demand.requests[resource];
}

// A cost that no set of victims on the node can beat, or nothing if there is certainly no set. It
// adds up the pods' requests and ignores where they are placed, which takes a tenth of the time of
// a search.
std::optional<VictimCost> LeastCost(const RoomSearch& search, const Occupancy& occupancy) {
  const Demand& demand = search.request.demand;
  struct Lack {
    Resource resource;
    Amount amount = 0;
    Amount freed = 0;
    Amount largest = 0;
  };
  absl::InlinedVector<Lack, 6> lacks;
  for (const auto& [resource, request] : demand.requests) {
    const std::optional<Amount> amount = LeastToFree(occupancy.node, demand, resource, request);
    if (!amount) return std::nullopt;
    if (*amount > 0) lacks.push_back({resource, *amount});
  }
  absl::InlinedVector<std::pair<std::int32_t, const Demand*>, 64> pods;
  for (const NodePod& pod : occupancy.node_pods) {
    if (GoesByItself(search, pod)) {
      for (Lack& lack : lacks)
        lack.amount = Excess(lack.amount, MostFreed(*pod.demand, lack.resource));
    } else if (const auto priority = VictimPriority(search, pod)) {
      pods.emplace_back(*priority, pod.demand);
    }
  }
  const auto enough = [&] {
    return std::ranges::all_of(lacks, [](const Lack& lack) { return lack.freed >= lack.amount; });
  };
  if (enough()) return VictimCost{};
  std::ranges::sort(pods, {}, [](const auto& pod) { return pod.first; });
  for (std::size_t at = 0; at < pods.size(); ++at) {
    const auto& [priority, victim] = pods[at];
    for (Lack& lack : lacks) {
      const Amount amount = MostFreed(*victim, lack.resource);
      lack.freed = SaturatingAdd(lack.freed, amount);
      lack.largest = std::max(lack.largest, amount);
    }
    if ((at + 1 < pods.size() && pods[at + 1].first == priority) || !enough()) continue;
    Amount count = 1;
    for (const Lack& lack : lacks) {
      if (lack.amount > 0) count = std::max(count, Share(lack.amount, lack.largest));
    }
    return VictimCost{priority, static_cast<int>(count),
                      priority + (count - 1) * pods.front().first};
  }
  return std::nullopt;
}

}  // namespace

Node NodeAfter(const RoomSearch& search, const Occupancy& occupancy,
               std::span<const std::size_t> victims) {
  Node node = occupancy.node;
  const std::span<const NodePod> node_pods = occupancy.node_pods;
  const auto goes = [&](std::size_t at) {
    return GoesByItself(search, node_pods[at]) || std::ranges::count(victims, at) != 0;
  };
  for (std::size_t at = 0; at < node_pods.size(); ++at) {
    if (goes(at)) node.Release(*node_pods[at].demand, *node_pods[at].placement);
  }
  const auto position_of = [&](std::string_view uid) -> std::size_t {
    return std::ranges::find(node_pods, uid, &NodePod::uid) - node_pods.begin();
  };
  if (search.folders_go && search.request.demand.requests[kDiskSpace] > 0) {
    for (int index = 0; index < node.disk_count(); ++index) {
      for (const auto& [uid, space] : node.report().disks[index].holds) {
        if (position_of(uid) == node_pods.size() && !uid.starts_with(kVolumeHoldPrefix)) {
          node.Release({Scope::kDisk, index}, kDiskSpace, space);
        }
      }
    }
  }
  for (const Hold& hold : occupancy.holds) {
    // While a pod that is being replaced is still there, it takes the room itself.
    const std::size_t at = position_of(hold.uid);
    if ((at == node_pods.size() || goes(at)) && KeepsOut(hold, search.identity, occupancy.holds)) {
      node.Charge(*hold.demand, hold.placement);
    }
  }
  return node;
}

std::optional<VictimSet> MakeRoom(const RoomSearch& search, const Occupancy& occupancy,
                                  std::span<const std::size_t> forced) {
  int steps = kVictimSearchSteps;
  return SearchNode(search, occupancy, forced, std::nullopt, steps);
}

std::optional<RoomChoice> MakeRoomAnywhere(const RoomSearch& search, std::size_t node_count,
                                           OccupancyOf occupancy_of) {
  if (CheckDemand(search.request.demand, search.request.policy)) return std::nullopt;
  std::vector<std::pair<VictimCost, std::size_t>> promising;
  for (std::size_t node = 0; node < node_count; ++node) {
    const std::optional<Occupancy> occupancy = occupancy_of(node);
    if (!occupancy) continue;
    if (const auto cost = LeastCost(search, *occupancy)) promising.emplace_back(*cost, node);
  }
  std::ranges::sort(promising);

  std::optional<RoomChoice> best;
  int searches = 0;
  int all_steps = kClusterSearchSteps;
  for (const auto& [least, node] : promising) {
    std::optional<VictimCost> to_beat;
    if (best) {
      to_beat = best->set.cost;
      if (++searches > kNodesSearchedForFewerVictims) to_beat = {to_beat->highest_priority};
      if (least >= *to_beat) break;
    }
    const std::optional<Occupancy> occupancy = occupancy_of(node);
    if (!occupancy) continue;
    const int granted = std::min(all_steps, kVictimSearchSteps);
    int steps = granted;
    std::optional<VictimSet> set = SearchNode(search, *occupancy, {}, to_beat, steps);
    all_steps -= granted - steps;
    if (!set) continue;
    if (best && set->cost.highest_priority < best->set.cost.highest_priority) searches = 0;
    best = {node, *std::move(set)};
  }
  return best;
}

std::vector<std::size_t> CureShortfall(const Shortfall& shortfall, const Occupancy& occupancy,
                                       const Policy& policy, const DisruptionBudgets& budgets) {
  const Report& report = occupancy.node.report();
  const std::optional<PoolRef> pool = report.FindPool(shortfall.scope, shortfall.pool);
  const Supply* supply =
      pool ? FindResource(report.SuppliesOf(*pool), shortfall.resource) : nullptr;
  if (supply == nullptr) return {};

  struct User {
    std::size_t at = 0;
    std::int32_t priority = 0;
    Amount reserved = 0;
    Amount relief = 0;  // By how much the shortfall shrinks if the pod goes.
    bool victim = false;
  };
  std::vector<User> users;
  Amount reserved = 0;
  Amount relieved = 0;
  for (std::size_t at = 0; at < occupancy.node_pods.size(); ++at) {
    const NodePod& pod = occupancy.node_pods[at];
    User user{at, pod.demand->priority,
              occupancy.node.ChargeIn(*pod.demand, *pod.placement, *pool, shortfall.resource)};
    const auto excess = shortfall.excess.find(std::string(pod.uid));
    user.relief = SaturatingAdd(user.reserved, excess == shortfall.excess.end()
                                                   ? 0
                                                   : supply->overcommit.Times(excess->second));
    reserved = SaturatingAdd(reserved, user.reserved);
    if (pod.state == NodePod::State::kLeaving || pod.state == NodePod::State::kLingering) {
      relieved = SaturatingAdd(relieved, user.relief);
    } else if (user.relief > 0) {
      users.push_back(user);
    }
  }
  // The report may be older than the departure of a pod.
  for (const auto& [uid, excess] : shortfall.excess) {
    if (std::ranges::count(occupancy.node_pods, std::string_view(uid), &NodePod::uid) == 0) {
      relieved = SaturatingAdd(relieved, supply->overcommit.Times(excess));
    }
  }
  const Amount missing = Excess(reserved, shortfall.available);

  std::ranges::stable_sort(users, [](const User& a, const User& b) {
    return a.priority != b.priority ? a.priority < b.priority : a.relief > b.relief;
  });
  std::map<const DisruptionBudget*, int> disrupted;
  for (User& user : users) {
    if (relieved >= missing || user.priority >= policy.critical_priority) break;
    const NodePod& pod = occupancy.node_pods[user.at];
    const DisruptionBudget* budget = nullptr;
    // Nothing would keep the successor of such a pod from coming straight back.
    const bool returns = pod.lifetime == Lifetime::kOfNode || (pod.tied && user.reserved == 0);
    if (pod.state != NodePod::State::kStaying || returns || !FindBudget(budgets, pod, budget) ||
        (budget != nullptr && ++disrupted[budget] > budget->allowed)) {
      continue;
    }
    user.victim = true;
    relieved = SaturatingAdd(relieved, user.relief);
  }
  if (relieved < missing) return {};

  std::vector<std::size_t> victims;
  std::optional<std::int32_t> highest;
  for (auto user = users.rbegin(); user != users.rend(); ++user) {
    if (!user->victim) continue;
    if (relieved - user->relief >= missing) {
      relieved -= user->relief;
      user->victim = false;
    } else {
      victims.push_back(user->at);
      if (!highest) highest = user->priority;
    }
  }
  const bool anyone_gains = std::ranges::any_of(users, [&](const User& user) {
    return !user.victim && user.reserved > 0 && user.priority >= highest;
  });
  return anyone_gains ? victims : std::vector<std::size_t>();
}

}  // namespace berth
