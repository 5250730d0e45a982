#include "deviceplugin/spare/reclaimer.h"

#include <fmt/core.h>

#include <cmath>

#include "core/units/quantity.h"

namespace berth::plugin {
namespace {

using Reason = Reclaim::Reason;

constexpr std::chrono::seconds kGrowthSpan(2);
// A listed pod that is not terminating after this long may be protected by a disruption budget, so
// others are listed in its place. They are not added to it, since the extender may just be away.
constexpr std::chrono::seconds kEvictionPatience(5);
constexpr Amount kLeastMemoryRelief = 4 << 20;
// A pod is starved below one part in this many of its request.
constexpr Amount kStarvedParts = 10;

std::string InBytes(Amount amount) { return FormatAmount(amount, Unit::kBytes); }

bool IsPinnedTo(const PlacedPod& placed, int pool) {
  return std::ranges::count(placed.placement.numa_nodes, pool) != 0;
}

// Other pods' memory simply goes to another NUMA node when this one is full.
bool OrdinaryPodDependsOn(const Scene& scene, int pool) {
  return pool == kWholeNode ||
         std::ranges::any_of(scene.accounting.pods, [&](const PlacedPod& placed) {
           const auto is_memory_here = [&](const Grant& grant) {
             return grant.numa_node == pool && grant.resource == kMemory;
           };
           const Demand& demand = placed.pod->demand;
           return !demand.spare && ((demand.bind_memory && IsPinnedTo(placed, pool)) ||
                                    std::ranges::any_of(placed.placement.grants, is_memory_here));
         });
}

bool HasNoCpuLeft(const Scene& scene, const PoolUse& use, int pool) {
  Amount lent = 0;
  for (const PlacedPod& placed : scene.accounting.pods) {
    const Amount request = placed.pod->demand.requests[kSpareCpu];
    if (request > 0 && !placed.pod->deleting)
      lent = SaturatingAdd(lent, scene.Spread(request, kCpu, placed.placement.numa_nodes)[pool]);
  }
  const Supply& cpu = scene.SupplyOf(pool, kCpu);
  const Amount left = Excess(Excess(cpu.physical, cpu.external), scene.OrdinaryUse(use, pool));
  return left < lent / kStarvedParts + DeadZone(cpu, scene.damping);
}

}  // namespace

void Reclaimer::NotePods(const Scene& scene) {
  std::map<std::string, Clock::time_point> stayed;
  for (const PlacedPod& placed : scene.accounting.pods)
    stayed.insert(passed_over_.extract(placed.pod->uid));
  passed_over_ = std::move(stayed);
  for (auto& [reason, listings] : listed_) {
    for (auto entry = listings.begin(); entry != listings.end();) {
      const auto placed = std::ranges::find_if(scene.accounting.pods, [&](const PlacedPod& each) {
        return each.pod->uid == entry->first;
      });
      const bool gone = placed == scene.accounting.pods.end();
      if ((gone || placed->pod->deleting) && !std::exchange(entry->second.going, true))
        ++taken_back_[std::string(ReasonName(reason))];
      entry = gone ? listings.erase(entry) : std::next(entry);
    }
  }
}

void Reclaimer::Choose(const Scene& scene, Reason reason, const Lack& lack, Listings& chosen) {
  const Listings& before = listed_[reason];
  struct Candidate {
    const kube::Pod* pod;
    Amount relief;
    bool on_its_way;  // Choosing it does no further harm.
    Clock::duration since_passed_over = Clock::duration::max();
  };
  const auto is_overdue = [&](const Listing& listing) {
    return !listing.going && scene.now - listing.since > kEvictionPatience;
  };
  std::vector<Candidate> candidates;
  for (const PlacedPod& placed : scene.accounting.pods) {
    const kube::Pod& pod = *placed.pod;
    const Amount relief = pod.demand.spare ? lack.relief(placed) : 0;
    if (relief == 0 || relief < lack.least_relief) continue;
    const auto listed = before.find(pod.uid);
    const bool overdue = listed != before.end() && is_overdue(listed->second);
    if (overdue) passed_over_[pod.uid] = scene.now;
    Candidate& candidate = candidates.emplace_back(Candidate{
        &pod, relief,
        pod.deleting || (listed != before.end() && !overdue) || chosen.contains(pod.uid)});
    if (const auto passed = passed_over_.find(pod.uid); passed != passed_over_.end())
      candidate.since_passed_over = scene.now - passed->second;
  }
  // The youngest pod loses the least work.
  std::ranges::stable_sort(candidates, std::greater<>(), [](const Candidate& each) {
    return std::tie(each.on_its_way, each.since_passed_over, each.pod->created);
  });
  Amount surplus = -lack.amount;
  std::size_t taken = 0;
  while (surplus < 0 && taken < candidates.size()) surplus += candidates[taken++].relief;
  while (taken-- > 0) {
    const auto& [pod, relief, on_its_way, since_passed_over] = candidates[taken];
    if (!on_its_way && relief <= surplus) {
      surplus -= relief;
      continue;
    }
    // A pod that has stayed once may stay again, so it makes no other pod needless.
    if (!pod->deleting && since_passed_over != Clock::duration::max()) surplus = 0;
    const auto listed = before.find(pod->uid);
    Listing listing =
        listed != before.end() ? listed->second : Listing{lack.message, scene.now, pod->deleting};
    if (is_overdue(listing)) listing.since = scene.now;
    chosen.emplace(pod->uid, std::move(listing));
  }
}

Amount Reclaimer::GrowthAhead(int pool, Amount held, Clock::time_point now) {
  auto& history = held_[pool];
  history.emplace_back(now, held);
  while (history.size() > 1 && now - history[1].first >= kGrowthSpan) history.pop_front();
  const auto& [then, held_then] = history.front();
  const std::chrono::duration<double> span = std::max<Clock::duration>(now - then, kGrowthSpan);
  return std::llround(static_cast<double>(Excess(held, held_then)) * (kLookAhead / span));
}

void Reclaimer::WatchMemory(const Scene& scene, const MemoryUse& use) {
  const Factor halfway{(scene.settings().memory_target.millionths + Factor::kOne) / 2};
  Listings chosen;
  for (const int pool : scene.Pools()) {
    const Amount ordinary = scene.OrdinaryUse(use.pods, pool);
    // Page cache turns active in leaps, which say nothing about the next seconds.
    const Amount growth =
        GrowthAhead(pool, Excess(ordinary, pool == kWholeNode ? use.ordinary_cache : 0), scene.now);
    const Amount outside = scene.Intruding(use.outside[pool], pool, kMemory);
    const Amount size = scene.SizeOf(pool, kMemory);
    const Amount lacking = Excess(outside + use.pods.all_pods[pool] + growth, halfway.Times(size));
    if (lacking == 0 || !OrdinaryPodDependsOn(scene, pool)) continue;
    const auto relief = [&](const PlacedPod& placed) { return use.pods.Of(placed, pool); };
    Choose(
        scene, Reason::kMemory,
        {lacking, kLeastMemoryRelief, relief,
         fmt::format(
             "{} was running out of memory: of its {}, ordinary pods used {} and were growing by "
             "{} a second, spare pods used {}, and processes outside Kubernetes {}",
             Scene::NameOf(pool), InBytes(size), InBytes(ordinary),
             InBytes(growth / kLookAhead.count()), InBytes(use.pods.all_pods[pool] - ordinary),
             InBytes(outside))},
        chosen);
  }
  listed_[Reason::kMemory] = std::move(chosen);
}

void Reclaimer::WatchCpu(const Scene& scene, const PoolUse& use) {
  std::set<int> full;
  for (const int pool : scene.Pools()) {
    if (HasNoCpuLeft(scene, use, pool)) full.insert(pool);
  }
  const auto is_full = [&](int pool) { return full.contains(pool); };
  std::map<std::string, Clock::time_point> before = std::exchange(starved_since_, {});
  Listings chosen;
  for (const PlacedPod& placed : scene.accounting.pods) {
    const kube::Pod& pod = *placed.pod;
    const std::vector<int>& numa_nodes = placed.placement.numa_nodes;
    const Amount request = pod.demand.requests[kSpareCpu];
    // A pod that merely has nothing to do is not starved.
    if (!pod.demand.spare || pod.deleting ||
        use.Of(placed, kWholeNode) >= request / kStarvedParts ||
        !(numa_nodes.empty() ? is_full(kWholeNode) : std::ranges::all_of(numa_nodes, is_full))) {
      continue;
    }
    const Clock::time_point since = starved_since_[pod.uid] =
        before.try_emplace(pod.uid, scene.now).first->second;
    if (scene.now - since < scene.settings().starved_after) continue;
    chosen[pod.uid] = {fmt::format(
        "for {} s other work left it less than a tenth of its {} cpu; it may do better elsewhere",
        scene.settings().starved_after / std::chrono::seconds(1),
        FormatAmount(request, Unit::kCores))};
  }
  listed_[Reason::kCpu] = std::move(chosen);
}

void Reclaimer::WatchDisks(const Scene& scene, const LoadMeter& meter) {
  const Node& node = scene.accounting.node;
  std::map<AccountKey, int> before = std::exchange(broken_for_, {});
  Listings chosen;
  for (const auto& entry : meter.latest()) {
    const AccountKey& key = entry.first;
    const LoadMeter::Reading& reading = entry.second;
    if (reading.spare_excess.empty()) continue;
    const Resource resource = std::get<Resource>(key);
    const std::optional<PoolRef> disk =
        node.report().FindPool(Scope::kDisk, std::get<std::string>(key));
    const Supply* supply = disk ? FindResource(node.report().SuppliesOf(*disk), resource) : nullptr;
    if (supply == nullptr) continue;
    const auto charge_of = [&](const PlacedPod& placed) {
      return node.ChargeIn(placed.pod->demand, placed.placement, *disk, resource);
    };
    Amount reserved = 0;
    Amount of_ordinary_pods = 0;
    for (const PlacedPod& placed : scene.accounting.pods) {
      reserved = SaturatingAdd(reserved, charge_of(placed));
      if (!placed.pod->demand.spare)
        of_ordinary_pods = SaturatingAdd(of_ordinary_pods, charge_of(placed));
    }
    Amount excess = 0;
    for (const auto& [uid, amount] : reading.spare_excess) excess = SaturatingAdd(excess, amount);
    const Amount load = SaturatingAdd(Excess(reading.load, reading.doubt), excess);
    // Load can exceed a capacity that is too low, and the surplus has to go too.
    const Amount lacking = Excess(SaturatingAdd(reserved, supply->overcommit.Times(load)),
                                  supply->overcommit.Times(supply->physical));
    const Amount zone = DeadZone(*supply, scene.damping);
    if (of_ordinary_pods == 0 || lacking <= zone) continue;
    if ((broken_for_[key] = before[key] + 1) < scene.damping.rise_samples) continue;
    const auto relief = [&](const PlacedPod& placed) -> Amount {
      const auto own = reading.spare_excess.find(placed.pod->uid);
      return own == reading.spare_excess.end() ? 0 : supply->overcommit.Times(own->second);
    };
    const Unit unit = TypeOf(resource, {}).value_or(ResourceType{}).unit;
    Choose(scene, Reason::kDisk,
           {lacking, zone, relief,
            fmt::format(
                "spare pods used {} of {} on {} without asking for it, which left too "
                "little for the {} that ordinary pods reserved{}",
                FormatAmount(excess, unit), resource.name(), node.report().disks[disk->index].path,
                FormatAmount(of_ordinary_pods, unit),
                supply->assumed ? " (the disk's capacity is assumed, and may be higher)" : "")},
           chosen);
  }
  listed_[Reason::kDisk] = std::move(chosen);
}

void Reclaimer::Apply(Report& report) const {
  for (const auto& [reason, listings] : listed_) {
    for (const auto& [uid, listing] : listings)
      report.reclaims.push_back({uid, reason, listing.message});
  }
  report.taken_back = taken_back_;
}

}  // namespace berth::plugin
