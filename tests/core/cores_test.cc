// Exclusive cores, pods beside devices, and nodes on which the kubelet aligns pods.
#include <gtest/gtest.h>

#include "core/placement/build_node.h"
#include "core/placement/kubelet_choice.h"
#include "core/placement/make_room.h"
#include "core/placement/room_bound.h"
#include "tests/core/builders.h"

namespace berth {
namespace {

// NUMA nodes with these numbers of cores, of two threads each.
Report WithCores(const std::vector<Amount>& cores) {
  std::vector<Amount> millicores = cores;
  for (Amount& amount : millicores) amount *= 2000;
  Report report = WithNuma(millicores);
  for (NumaNode& numa : report.numa_nodes) {
    numa.threads_per_core = 2;
    numa.resources.push_back({kExclusiveCores, cores[numa.id], cores[numa.id] - 1});
  }
  return report;
}

Demand PinnedCpu(Amount cpu) { return Asking({{kCpu, cpu}, {kNuma, 1}}); }

Demand Exclusive(Amount cpu) {
  Demand demand = PinnedCpu(cpu);
  demand.exclusive = true;
  return demand;
}

Amount Requested(const Node& node, PoolRef pool, Resource resource) {
  return FindResource(node.pool(pool), resource)->requested;
}

TEST(ExclusiveCores, APodIsChargedForEveryThreadOfItsCores) {
  Node node = NodeOf(WithCores({4}));
  EXPECT_EQ(Take(node, Exclusive(2100)), "numa 0");
  EXPECT_EQ(Requested(node, {}, kCpu), 4000);
  EXPECT_EQ(Requested(node, {Scope::kNuma, 0}, kCpu), 4000);
  EXPECT_EQ(Requested(node, {Scope::kNuma, 0}, kExclusiveCores), 2);
  EXPECT_EQ(Take(node, PinnedCpu(4001)), "node_full");
}

TEST(ExclusiveCores, EnoughCpusStayShared) {
  const struct {
    const char* name;
    Amount exclusive;
    Amount pinned;
    Amount unpinned;
    Amount outside;
    const char* outcome;
  } rows[] = {{"all but one core", 6000, 0, 0, 0, "numa 0"},
              {"never the last core", 6001, 0, 0, 0, "no_free_cores"},
              {"a pinned pod that fits the rest", 5000, 2000, 0, 0, "numa 0"},
              {"one that does not", 5000, 2001, 0, 0, "no_free_cores"},
              {"an unpinned pod that does not", 5000, 0, 2001, 0, "no_free_cores"},
              {"outside load", 5000, 0, 0, 2001, "no_free_cores"}};
  for (const auto& row : rows) {
    Report report = WithCores({4});
    report.numa_nodes[0].resources[0].external = row.outside;
    Node node = NodeOf(report);
    Take(node, PinnedCpu(row.pinned));
    Take(node, Asking({{kCpu, row.unpinned}}));
    EXPECT_EQ(Take(node, Exclusive(row.exclusive)), row.outcome) << row.name;
  }
}

TEST(ExclusiveCores, AreNeverOvercommitted) {
  Report report = WithCores({4, 4});
  for (NumaNode& numa : report.numa_nodes) numa.resources[0].overcommit = {2'000'000};
  Node node = NodeOf(report);
  node.Charge(Exclusive(6000), {{0}});
  EXPECT_EQ(FindResource(node.pool({Scope::kNuma, 0}), kCpu)->Room(), 4000);
}

TEST(ExclusiveCores, AnOlderPluginOffersNone) {
  EXPECT_EQ(Try(WithNuma({8000}), Exclusive(1000)), "not_offered");
}

TEST(ExclusiveCores, KeepNewPodsAwayWhileThePluginIs) {
  Report report = WithCores({4});
  report.plugin_stopping = true;
  Demand demand = Asking({{kCpu, 1}});
  EXPECT_EQ(Try(report, demand), "fits");
  report.exclusive["a"] = {"6-7"};
  EXPECT_EQ(Try(report, demand), "plugin_stopping");
  demand.priority = Policy().critical_priority;
  EXPECT_EQ(Try(report, demand), "fits");
}

// The positions of the cheapest victims among pods of priority 0, or {99} if there are none.
std::vector<std::size_t> VictimsAmong(const Report& report,
                                      const std::vector<std::pair<Demand, Placement>>& pods,
                                      const Demand& demand) {
  const NodeFacts facts{{{kCpu, report.resources[0].physical},
                         {kMemory, 99 * kGi},
                         {kNuma, 99},
                         {Resource::Named("a.com/gpu"), 2}}};
  Node node = NodeOf(report, facts);
  const PodTraits traits;
  std::vector<NodePod> node_pods;
  for (const auto& [own, placement] : pods) {
    node.Charge(own, placement);
    node_pods.push_back({"", &own, &placement, &traits});
  }
  const Policy policy;
  const Volumes volumes;
  const auto choice = MakeRoomAnywhere(
      {.request = {demand, policy, volumes}, .identity = {.priority = 1}}, 1, [&](std::size_t) {
        return Occupancy{node, facts, node_pods};
      });
  return choice ? choice->set.victims : std::vector<std::size_t>{99};
}

TEST(ExclusiveCores, AVictimFreesItsWholeCoreHoweverLittleItRequested) {
  const std::vector<std::pair<Demand, Placement>> pods = {{PinnedCpu(1000), {{0}}},
                                                          {Exclusive(10), {{0}}}};
  EXPECT_EQ(VictimsAmong(WithCores({2}), pods, Exclusive(10)), std::vector<std::size_t>{1});
  EXPECT_EQ(VictimsAmong(WithCores({2}), pods, PinnedCpu(2500)), std::vector<std::size_t>{1});
}

Resource TestGpu() { return Resource::Named("a.com/gpu"); }

// NUMA nodes of 8 and of 4 CPUs, with these numbers of GPUs.
Report WithGpus(Amount first, Amount second) {
  Report report = WithNuma({8000, 4000});
  report.numa_nodes[0].kubelet = {{TestGpu(), first}};
  report.numa_nodes[1].kubelet = {{TestGpu(), second}};
  return report;
}

Demand NearGpus(Amount cpu, Amount gpus = 1, bool preferred = false) {
  Demand demand = Asking({{kCpu, cpu}, {TestGpu(), gpus}});
  demand.near = TestGpu();
  demand.slots[Scope::kNuma] = {1};
  demand.numa_preferred = preferred;
  return demand;
}

// Such as "0/1 1/2" for all of the pod on NUMA node 0 or half of it on 1, or else the refusal.
std::string Possibilities(const Node& node, const Demand& demand) {
  const Verdict verdict = Place(node, demand, {});
  if (!std::holds_alternative<Fit>(verdict)) return Outcome(verdict);
  const Placement& placement = std::get<Fit>(verdict).placement;
  EXPECT_TRUE(Allows(node, demand, placement));
  EXPECT_FALSE(RoomBound(node).RulesOut(demand));
  std::string text;
  for (const auto& [id, parts] : placement.possible)
    text += (text.empty() ? "" : " ") + std::to_string(id) + "/" + std::to_string(parts);
  return text;
}

TEST(NearDevices, APodMustFitBesideEveryDeviceThatItCanGet) {
  const struct {
    const char* name;
    Report report;
    Demand demand;
    const char* outcome;
  } rows[] = {
      {"fits both", WithGpus(1, 1), NearGpus(4000), "0/1 1/1"},
      {"fits one", WithGpus(1, 1), NearGpus(5000), "full_beside_device"},
      {"the other has no device", WithGpus(1, 0), NearGpus(5000), "0/1"},
      {"prefers, and fits one", WithGpus(1, 1), NearGpus(5000, 1, true), "0/1"},
      {"prefers, and fits none", WithGpus(1, 1), NearGpus(9000, 1, true), "full_beside_device"},
      {"needs both", WithGpus(1, 1), NearGpus(8000, 2), "0/2 1/2"},
      {"may get one NUMA node or both", WithGpus(2, 1), NearGpus(8000, 2), "0/1 1/2"},
      {"may get the small one alone", WithGpus(1, 2), NearGpus(8000, 2), "full_beside_device"},
      {"no topology", WithNuma({8000, 4000}), NearGpus(1000), "no_device_topology"}};
  for (const auto& row : rows)
    EXPECT_EQ(Possibilities(NodeOf(row.report), row.demand), row.outcome) << row.name;
  EXPECT_EQ(Possibilities(NodeOf(WithGpus(1, 1), {{{TestGpu(), 3}}}), NearGpus(1000)),
            "no_device_topology");
}

TEST(NearDevices, APodKeepsRoomBesideEachDeviceUntilTheNodeSaysWhich) {
  Report report = WithGpus(1, 1);
  const Demand first = NearGpus(3000);
  const Placement proposal = std::get<Fit>(Place(NodeOf(report), first, {})).placement;
  const BoundPod bound[] = {{"first", &first, &proposal}};
  const auto second_beside = [&](std::span<const BoundPod> pods) {
    return Possibilities(BuildNode({}, std::make_shared<Report>(report), pods, {}), NearGpus(6000));
  };
  EXPECT_EQ(second_beside(bound), "full_beside_device");
  report.placements["first"] = {.numa_nodes = {1}, .grants = {{1, TestGpu(), 1}}};
  EXPECT_EQ(second_beside(bound), "0/1");
  // The pod has ended, so its device is free although the report is as it was.
  EXPECT_EQ(second_beside({}), "full_beside_device");
}

TEST(NearDevices, ANodeThatIsSureToPinBeatsOneThatMay) {
  const Demand demand = NearGpus(5000, 1, true);
  EXPECT_GT(Rate(NodeOf(WithGpus(1, 0)), demand, {}, {}).score,
            Rate(NodeOf(WithGpus(1, 1)), demand, {}, {}).score + 0.2);
}

TEST(NearDevices, DisksAreChosenBesideTheDevice) {
  Report report = WithGpus(0, 1);
  report.disks = {ScratchDisk("a"), ScratchDisk("b")};
  report.disks[0].numa_nodes = {0};
  report.disks[1].numa_nodes = {1};
  Demand demand = NearGpus(1000);
  demand.slots[Scope::kDisk] = {1};
  EXPECT_EQ(Try(report, demand), "disks b");
  EXPECT_EQ(SettleOn(NodeOf(report), demand, {0}, {}).placement, (Placement{{0}, {"a"}}));
}

TEST(NearDevices, OtherPinnedPodsIgnoreWhereTheirDevicesAre) {
  EXPECT_EQ(Try(WithGpus(0, 1), Asking({{kCpu, 5000}, {kNuma, 1}, {TestGpu(), 1}})), "numa 0");
}

TEST(NearDevices, AVictimWhoseDeviceWouldTrapThePodIsSpared) {
  const Demand holder = Asking({{TestGpu(), 1}});
  EXPECT_EQ(VictimsAmong(WithGpus(1, 1),
                         {{holder, {.grants = {{1, TestGpu(), 1}}}},
                          {holder, {.grants = {{0, TestGpu(), 1}}}}},
                         NearGpus(5000)),
            std::vector<std::size_t>{1});
}

// The kubelet has 3 and 4 CPUs to give, and 8 GiB on each NUMA node.
Report WithStaticManagers() {
  Report report = WithNuma({4000, 4000});
  report.numa_refusal = "static";
  report.single_numa_node = true;
  report.numa_nodes[0].kubelet = {{kCpu, 3000}, {kMemory, 8 * kGi}};
  report.numa_nodes[1].kubelet = {{kCpu, 4000}, {kMemory, 8 * kGi}};
  return report;
}

Demand Guaranteed(Amounts requests, Amount init_cpu = 0) {
  PodResources pod{.guaranteed = true};
  if (init_cpu > 0) pod.containers.push_back({"", Container::Kind::kInit, {{kCpu, init_cpu}}});
  pod.containers.push_back({.requests = std::move(requests)});
  return DemandOf(pod);
}

TEST(StaticManagers, AGuaranteedPodMustFitOneNumaNode) {
  const struct {
    const char* name;
    Demand demand;
    const char* outcome;
  } rows[] = {
      {"whole CPUs", Guaranteed({{kCpu, 4000}}), "fits"},
      {"too many", Guaranteed({{kCpu, 5000}}), "kubelet_would_reject"},
      {"a fraction is shared", Guaranteed({{kCpu, 5500}}), "fits"},
      {"its memory is not", Guaranteed({{kCpu, 500}, {kMemory, 9 * kGi}}), "kubelet_would_reject"},
      {"Burstable", Asking({{kCpu, 5000}, {kMemory, 9 * kGi}}), "fits"},
      {"an init container leads it astray", Guaranteed({{kCpu, 4000}}, 1000),
       "kubelet_would_reject"},
      {"one that does not", Guaranteed({{kCpu, 4000}}, 4000), "fits"},
      {"the kubelet pins it", Guaranteed({{kCpu, 1000}, {kNuma, 1}}), "fits"},
      {"but not to two", Guaranteed({{kCpu, 2000}, {kNuma, 2}}), "numa_unavailable"},
      {"nobody would pin it", Guaranteed({{kCpu, 500}, {kNuma, 1}}), "numa_unavailable"}};
  Report report = WithStaticManagers();
  for (const auto& row : rows) EXPECT_EQ(Try(report, row.demand), row.outcome) << row.name;
  report.single_numa_node = false;
  EXPECT_EQ(Try(report, Guaranteed({{kCpu, 5000}})), "fits");
}

TEST(StaticManagers, APodCountsOnEveryNumaNodeUntilTheKubeletHasChosen) {
  Report report = WithStaticManagers();
  const Demand demand = Guaranteed({{kCpu, 3000}, {kMemory, kGi}});
  const BoundPod bound[] = {{"first", &demand}};
  const auto second = [&] {
    return Outcome(Place(BuildNode({}, std::make_shared<Report>(report), bound, {}), demand, {}));
  };
  EXPECT_EQ(second(), "kubelet_would_reject");
  report.placements["first"] = {.grants = {{0, kCpu, 3000}, {0, kMemory, kGi}}};
  EXPECT_EQ(second(), "fits");
}

TEST(StaticManagers, ASimulatedPodCountsOnTheFirstNumaNodeThatFits) {
  Node node = NodeOf(WithStaticManagers());
  const Demand demand = Guaranteed({{kCpu, 3000}});
  for (const int id : {0, 1}) {
    const Placement placement = WithLikeliestChoice(node, demand, {});
    EXPECT_EQ(placement.grants, (std::vector<Grant>{{id, kCpu, 3000}}));
    node.Charge(demand, placement);
  }
}

TEST(StaticManagers, APodThatOnlyPrefersToBeNearItsDeviceRunsUnpinned) {
  Report report = WithStaticManagers();
  report.numa_nodes[0].kubelet.push_back({TestGpu(), 1});
  EXPECT_EQ(Try(report, NearGpus(500, 1, /*preferred=*/true)), "fits");
  EXPECT_EQ(Try(report, NearGpus(500)), "numa_unavailable");
}

TEST(StaticManagers, VictimsAreChosenOnOneNumaNode) {
  const auto on = [](int numa) {
    return std::pair(Guaranteed({{kCpu, 2000}}), Placement{.grants = {{numa, kCpu, 2000}}});
  };
  EXPECT_EQ(VictimsAmong(WithStaticManagers(), {on(0), on(1)}, Guaranteed({{kCpu, 4000}})),
            std::vector<std::size_t>{1});
}

}  // namespace
}  // namespace berth
