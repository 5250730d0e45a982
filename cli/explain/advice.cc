#include "cli/explain/advice.h"

#include <fmt/format.h>

#include <algorithm>

#include "absl/strings/strip.h"
#include "cli/explain/numa_nodes.h"
#include "core/units/floors.h"
#include "core/units/quantity.h"

namespace berth::cli {
namespace {

constexpr double kOtherCountCost = 0.3;
constexpr double kDroppedWishCost = 0.6;
// The most NUMA nodes or disks that a suggestion names.
constexpr std::size_t kMostPools = 16;

// Tries changed demands on one node.
class ChangeFinder {
 public:
  ChangeFinder(const ClusterSnapshot& cluster, const NodeInfo& info, const kube::Pod& pod)
      : cluster_(cluster),
        info_(info),
        ledger_(cluster.LedgerFor(info, pod)),
        wanted_(pod.demand) {}

  std::vector<Change> Changes() && {
    for (const auto& request : wanted_.requests) TryCutting({request.resource});
    if (changes_.empty()) {
      std::vector<Resource> all;
      for (const auto& request : wanted_.requests) all.push_back(request.resource);
      TryCutting(all);
    }
    for (const Scope kind : kPoolKinds) TryOtherCount(kind);
    if (Demand demand = wanted_; demand.slots[Scope::kDisk].empty()) {
      demand.slots[Scope::kDisk] = {1};
      demand.requests.Set(kDisk, 1);
      Try(demand, "berth.dev/disk: 1", kOtherCountCost);
    }
    if (Demand demand = wanted_; !demand.slots[Scope::kNuma].empty()) {
      demand.numa_preferred = true;
      Try(demand, "the annotation berth.dev/numa-policy: preferred", kDroppedWishCost);
    }
    if (Demand demand = wanted_; std::exchange(demand.exclusive, false))
      Try(demand, "shared CPUs, without berth.dev/cpu-policy", kDroppedWishCost);
    if (Demand demand = wanted_; !demand.disk_class.empty()) {
      demand.disk_class.clear();
      Try(demand, "any disk, without berth.dev/disk-class", kDroppedWishCost);
    }
    std::ranges::stable_sort(changes_, {}, &Change::cost);
    return std::move(changes_);
  }

 private:
  bool Fits(const Demand& demand) const {
    return std::holds_alternative<Score>(
        cluster_.FilterByRoom(ledger_, info_.object.facts, demand));
  }

  bool Try(const Demand& demand, std::string text, double cost) {
    const bool fits = Fits(demand);
    if (fits) changes_.push_back({std::move(text), demand, cost});
    return fits;
  }

  // Suggestions are multiples of this, so that they can be typed.
  Amount Step(Resource resource) const {
    const Amount wanted = wanted_.requests[resource];
    if (resource.IsHugePages()) {
      const std::string_view name = resource.name();
      const auto page = ParseQuantity(name.substr(name.find('-') + 1), resource, Rounding::kUp);
      return std::max<Amount>(page.value_or(1), 1);
    }
    // The kubelet treats a Guaranteed pod with a fraction of a CPU quite differently.
    if (resource == kCpu && wanted_.static_needs.whole_cpus && ledger_.kubelet_aligns())
      return 1000;
    const Amount base = cluster_.UnitOf(resource, info_) == Unit::kBytes ? 1024 : 10;
    Amount step = 1;
    while (step * base <= wanted / (base == 10 ? 100 : 16) && step < kUnlimited / base / base) {
      step *= base;
    }
    return step;
  }

  Amount Least(Resource resource) const {
    const auto type = TypeOf(resource, cluster_.policy.types);
    return std::min(wanted_.requests[resource],
                    std::max({Step(resource), type ? type->min : 0,
                              FloorOf(resource) * wanted_.DisksSharing(resource)}));
  }

  // Cuts `resources` to the least, and gives each back in turn as much as still fits.
  void TryCutting(std::vector<Resource> resources) {
    std::erase_if(resources, IsSlotResource);
    Demand demand = wanted_;
    for (const Resource resource : resources) demand.requests.Set(resource, Least(resource));
    if (!Fits(demand)) return;
    std::vector<std::string> cuts;
    double cost = 0;
    for (const Resource resource : resources) {
      const Amount wanted = wanted_.requests[resource];
      const Amount amount = RaiseToMost(resource, demand);
      if (amount == wanted) continue;
      cuts.push_back(fmt::format("{}: {}", resource.name(), FormatQuantity(amount, resource)));
      cost += 1 - static_cast<double>(amount) / wanted;
    }
    Try(demand, fmt::format("{}", fmt::join(cuts, " and ")), cost);
  }

  // `demand` fits before and after.
  Amount RaiseToMost(Resource resource, Demand& demand) const {
    const Amount least = demand.requests[resource];
    const Amount wanted = wanted_.requests[resource];
    demand.requests.Set(resource, wanted);
    if (Fits(demand)) return wanted;
    const Amount step = Step(resource);
    Amount fitting = least / step;
    for (Amount too_much = Share(wanted, step); too_much - fitting > 1;) {
      const Amount middle = fitting + (too_much - fitting) / 2;
      demand.requests.Set(resource, middle * step);
      (Fits(demand) ? fitting : too_much) = middle;
    }
    demand.requests.Set(resource, std::max(least, fitting * step));
    return demand.requests[resource];
  }

  // The nearest count that fits, as if every container that names the resource named that count.
  void TryOtherCount(Scope kind) {
    const std::size_t pools = info_.node.pool_count(kind);
    const Resource resource = SlotResource(kind);
    const std::vector<int>& own = wanted_.slots[kind];
    if (own.empty() || (kind == Scope::kNuma && wanted_.FollowsDevices())) return;
    std::vector<int> counts;
    for (std::size_t count = 1; count <= std::min(pools, kMostPools); ++count)
      counts.push_back(count);
    std::ranges::stable_sort(counts, {},
                             [&](int count) { return std::abs(count - std::ssize(own)); });
    for (const int count : counts) {
      Demand demand = wanted_;
      demand.slots[kind].assign(count, own.front());
      const bool annotated = kind == Scope::kNuma && wanted_.PinsWithoutSlot();
      if (!annotated) demand.requests.Set(resource, count * own.front());
      const std::string_view name = annotated ? kube::kNumaCountAnnotation : resource.name();
      if (Try(demand, fmt::format("{}: {}", name, count), kOtherCountCost)) return;
    }
  }

  const ClusterSnapshot& cluster_;
  const NodeInfo& info_;
  const Node ledger_;
  const Demand& wanted_;
  std::vector<Change> changes_;
};

// The pools that a refusal is about, and how many of them the pod needs.
struct Wanted {
  Scope scope = Scope::kNode;
  std::vector<Pool> pools;
  Amount count = 1;
  std::string where;
};

std::string OnEach(Amount count, std::string_view pool) {
  return count == 1 ? fmt::format(" on one {}", pool)
                    : fmt::format(" on each of {} {}s", count, pool);
}

Wanted PoolsBehind(const Node& node, const Demand& demand, Refusal::Code code) {
  using enum Refusal::Code;
  const Report& report = node.report();
  if (code == kNotAllocatable || code == kNodeFull || code == kOutsideLoad) {
    return {.pools = {node.whole()}};
  }
  if (code == kDefaultDiskFull && report.DefaultDiskIndex() >= 0) {
    return {Scope::kDisk,
            {node.pool({Scope::kDisk, report.DefaultDiskIndex()})},
            1,
            " on the default disk"};
  }
  if (code != kNumaFull && code != kDiskFull) return {};
  const Scope kind = code == kNumaFull ? Scope::kNuma : Scope::kDisk;
  const Amount count = std::max<Amount>(std::ssize(demand.slots[kind]), 1);
  Wanted wanted{.scope = kind, .count = count, .where = OnEach(count, PoolNoun(kind))};
  for (int i = 0; i < node.pool_count(kind); ++i) {
    if (kind == Scope::kNuma || node.OffersScratch(i, demand.disk_class))
      wanted.pools.push_back(node.pool({kind, i}));
  }
  return wanted;
}

// The terms of the rule for room, for each pool of this `scope`.
std::string WhyLittleIsSpare(const Node& node, Resource resource, Unit unit, Scope scope) {
  std::vector<std::string> pools;
  for (int index = 0; index < node.report().pool_count(scope); ++index) {
    const Supply* supply = FindResource(node.report().SuppliesOf({scope, index}), resource);
    if (supply == nullptr) return "";
    pools.push_back(fmt::format(
        "of {}, ordinary pods take {}, outside load {}, and {} is lent",
        FormatAmount(supply->physical, unit), FormatAmount(supply->unreserved, unit),
        FormatAmount(supply->external, unit),
        FormatAmount(FindResource(node.pool({scope, index}), resource)->requested, unit)));
  }
  return fmt::format(" ({})", fmt::join(pools, "; "));
}

// What the pod needs of `resource` in each of its pools; 0 if it is not charged in such pools.
Amount NeedOf(Resource resource, const Node& node, const Demand& demand, const Wanted& wanted) {
  const Amount request = resource == kPods ? 1 : demand.requests[resource];
  if (wanted.scope == Scope::kNode) return request;
  if (node.ScopeOf(resource) != wanted.scope) return 0;
  return Share(request, wanted.count);
}

}  // namespace

std::vector<Change> ChangesThatFit(const ClusterSnapshot& cluster, const NodeInfo& info,
                                   const kube::Pod& pod) {
  return ChangeFinder(cluster, info, pod).Changes();
}

std::string AmountOf(Amount amount, Resource resource, Unit unit) {
  return fmt::format("{} {}", FormatAmount(amount, unit), resource.name());
}

std::vector<std::string> Shortfalls(const ClusterSnapshot& cluster, const NodeInfo& info,
                                    const Demand& demand, const Refusal& refusal) {
  const Node& node = info.node;
  const std::string& name = info.object.name;
  if (auto lines = ExplainNumaNodes(cluster, info, demand, refusal); !lines.empty()) return lines;
  const Wanted wanted = PoolsBehind(node, demand, refusal.code);
  const Basis basis{.load = refusal.code != Refusal::Code::kNotAllocatable &&
                            LoadRefuses(node, demand, cluster.policy),
                    .bound_memory = wanted.scope == Scope::kNuma && demand.bind_memory};

  Amounts resources = demand.requests;
  resources.Set(kPods, 1);
  std::vector<std::string> lines;
  for (const auto& request : resources) {
    const Resource resource = request.resource;
    const Amount need = NeedOf(resource, node, demand, wanted);
    const Unit unit = cluster.UnitOf(resource, info);
    std::vector<std::string> rooms;
    bool is_short = false;
    Amount lost_to_load = 0;
    for (const Pool pool : wanted.pools) {
      const Account* account = FindResource(pool, resource);
      if (account == nullptr && resource != refusal.resource) continue;
      const Amount room = account != nullptr ? std::max<Amount>(account->Room(basis), 0) : 0;
      if (account != nullptr) {
        const Amount unloaded = account->Room({.load = false, .bound_memory = basis.bound_memory});
        lost_to_load = SaturatingAdd(lost_to_load, Excess(unloaded, room));
      }
      is_short |= room < need;
      rooms.push_back(FormatAmount(room, unit));
    }
    if (!is_short) continue;
    lines.push_back(fmt::format("needs {}{}; {} has {}", AmountOf(need, resource, unit),
                                wanted.where, name, fmt::join(rooms, " + ")));
    if (resource.IsSpare()) lines.back() += WhyLittleIsSpare(node, resource, unit, wanted.scope);
    if (lost_to_load > 0) {
      lines.back() += fmt::format(" (outside load takes {})", FormatAmount(lost_to_load, unit));
    }
  }
  if (!lines.empty()) return lines;

  if (refusal.code == Refusal::Code::kTooFewNumaNodes) {
    return {fmt::format("needs {} NUMA nodes; {} has {}", demand.slots[Scope::kNuma].size(), name,
                        node.pool_count(Scope::kNuma))};
  }
  // Describe() is worded to follow a count.
  const std::string reason = Describe(refusal, demand);
  absl::string_view rest = reason;
  if (absl::ConsumePrefix(&rest, "node(s) ") && !absl::ConsumePrefix(&rest, "were ")) {
    return {name + " " + std::string(rest)};
  }
  return {name + ": " + std::string(rest)};
}

}  // namespace berth::cli
