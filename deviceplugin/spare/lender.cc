#include "deviceplugin/spare/lender.h"

#include "deviceplugin/enforcement/spare_caps.h"
#include "deviceplugin/report/describe.h"
#include "deviceplugin/report/load_meter.h"

namespace berth::plugin {
namespace {

// A round figure reads better.
Amount StepOf(Resource resource) { return resource == kMemory ? 1 << 20 : 1; }

// An unpinned spare pod is charged on no NUMA node, but its memory lies on some. One that has been
// deleted is charged nowhere.
Amount UnchargedSpareMemory(const Scene& scene, const PoolUse& use, int pool) {
  Amount sum = use.left_over[pool];
  for (const PlacedPod& placed : scene.accounting.pods) {
    if (pool != kWholeNode && placed.pod->demand.spare && placed.placement.numa_nodes.empty())
      sum = SaturatingAdd(sum, use.Of(placed, pool));
  }
  return sum;
}

}  // namespace

void OfferSpare(const NodeFacts& facts, MachineSurvey& survey) {
  const SpareSettings& settings = survey.profile.spare;
  Report& report = survey.report;
  if (!settings.enabled) return;
  if (report.mode != Mode::kEnforce) {
    return AddCondition(report,
                        {"Spare", "NotEnforcing",
                         "nothing is lent, since only the mode enforce makes spare pods yield"});
  }
  if (survey.machine.cgroups.ok() && !HasIdlePriority(*survey.machine.cgroups)) {
    AddCondition(
        report,
        {"Spare", "NoIdlePriority",
         "the kernel has no cpu.idle, so spare pods have the CPU weight of BestEffort pods"});
  }
  const auto offer = [&](int pool) {
    Supplies& supplies = SuppliesIn(report, pool);
    for (const Resource resource : {kCpu, kMemory}) {
      const Amount target = settings.TargetOf(resource).Times(
          SizeForPods(*FindResource(supplies, resource), pool, facts));
      supplies.push_back({SpareOf(resource), target - target % StepOf(resource)});
    }
  };
  offer(kWholeNode);
  for (const NumaNode& numa : report.numa_nodes) offer(numa.id);
}

void Lender::Peak::Add(Amount sample, Clock::time_point now, Clock::duration window) {
  while (!falling_.empty() && falling_.back().second <= sample) falling_.pop_back();
  falling_.emplace_back(now, sample);
  while (now - falling_.front().first > window) falling_.pop_front();
}

void Lender::NotePods(const Scene& scene) {
  std::map<std::string, Age> before = std::exchange(ages_, {});
  for (const PlacedPod& placed : scene.accounting.pods) {
    const kube::Pod& pod = *placed.pod;
    if (pod.demand.spare) continue;
    Age age{pod.demand.requests[kCpu], pod.demand.requests[kMemory], scene.now};
    const auto known = before.find(pod.uid);
    if (known != before.end() && pod.phase == kube::Pod::Phase::kRunning &&
        age.cpu <= known->second.cpu && age.memory <= known->second.memory) {
      age.since = known->second.since;
    }
    age.is_new = scene.now - age.since < scene.settings().window;
    ages_[pod.uid] = age;
  }
}

bool Lender::IsNew(const PlacedPod& placed) const {
  const auto found = ages_.find(placed.pod->uid);
  return found != ages_.end() && found->second.is_new;
}

void Lender::Sample(const Scene& scene, Resource resource, PoolUse use) {
  for (const int pool : scene.Pools()) {
    const Amount ordinary = scene.OrdinaryUse(use, pool);
    Amount settled = ordinary;
    for (const PlacedPod& placed : scene.accounting.pods) {
      if (IsNew(placed)) settled = Excess(settled, use.Of(placed, pool));
    }
    Track& track = tracks_[{resource, pool}];
    track.ordinary.Add(ordinary, scene.now, scene.settings().window);
    track.settled.Add(settled, scene.now, scene.settings().window);
  }
  latest_[resource] = std::move(use);
}

ByPool Lender::TakenByNewPods(const Scene& scene, Resource resource) {
  ByPool taken;
  const std::vector<int> pools = scene.Pools();
  for (const PlacedPod& placed : scene.accounting.pods) {
    if (!IsNew(placed)) continue;
    const ByPool request =
        scene.Spread(placed.pod->demand.requests[resource], resource, placed.placement.numa_nodes);
    const ByPool own = resource == kCpu ? scene.OwnCpus(placed) : ByPool();
    for (const int pool : pools)
      taken.Add(pool, std::max({request[pool], own[pool], latest_[resource].Of(placed, pool)}));
  }
  return taken;
}

void Lender::Apply(const Scene& scene, Report& report) {
  for (const Resource resource : {kCpu, kMemory}) {
    const ByPool by_new_pods = TakenByNewPods(scene, resource);
    for (const int pool : scene.Pools()) {
      Track& track = tracks_[{resource, pool}];
      Amount taken =
          std::max(track.ordinary.value(), SaturatingAdd(track.settled.value(), by_new_pods[pool]));
      if (resource == kMemory)
        taken = SaturatingAdd(taken, UnchargedSpareMemory(scene, latest_[resource], pool));
      const Amount zone = DeadZone({resource, scene.SizeOf(pool, resource)}, scene.damping);
      if (!track.published || std::abs(taken - *track.published) > zone)
        track.published = SaturatingMultiply(Share(taken, StepOf(resource)), StepOf(resource));
      Supply& spare = *FindResource(SuppliesIn(report, pool), SpareOf(resource));
      spare.external = scene.Intruding(scene.SupplyOf(pool, resource).external, pool, resource);
      spare.unreserved = *track.published;
    }
  }
}

}  // namespace berth::plugin
