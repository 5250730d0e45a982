#include <gtest/gtest.h>

#include "tests/core/builders.h"

namespace berth {
namespace {

TEST(Place, ChoosesNumaNodes) {
  const struct {
    const char* name;
    std::vector<Amount> free;
    Amount cpu;
    Amount count;
    const char* outcome;
  } rows[] = {{"AnExactFit", {2000, 4000}, 4000, 1, "numa 1"},
              {"SpareCpusOnTwoNodesDoNotAddUp", {3000, 3000}, 4000, 1, "numa_full"},
              {"UnlessThePodAsksForTwo", {3000, 3000}, 4000, 2, "numa 0,1"},
              {"PartsAreEqual", {5000, 1000}, 4000, 2, "numa_full"},
              {"PartsRoundUp", {2000, 2001}, 4001, 2, "numa_full"},
              {"TooFew", {8000}, 1000, 2, "too_few_numa_nodes"}};
  for (const auto& row : rows) {
    EXPECT_EQ(Try(WithNuma(row.free), Asking({{kCpu, row.cpu}, {kNuma, row.count}})), row.outcome)
        << row.name;
  }
}

TEST(Place, ReasonsHoldThePodsNumbersAndNotTheNodes) {
  const Demand demand = Asking({{kCpu, 4000}, {kMemory, kGi}, {kNuma, 1}});
  for (const Amount free : {3000, 2500}) {
    EXPECT_EQ(
        Describe(std::get<Refusal>(Place(NodeOf(WithNuma({free, free})), demand, {})), demand),
        "node(s) had no NUMA node with room for 4 cpu");
  }
}

TEST(Place, SpreadTakesTheEmptierNumaNodeAndPackTheFuller) {
  const Demand demand = Asking({{kCpu, 1000}, {kMemory, 2 * kGi}, {kNuma, 1}});
  Node node = NodeOf(WithNuma({8000, 8000}));
  node.Charge(demand, {.numa_nodes = {1}});
  EXPECT_EQ(Outcome(Place(node, demand, {.strategy = Strategy::kSpread})), "numa 0");
  EXPECT_EQ(Outcome(Place(node, demand, {.strategy = Strategy::kPack})), "numa 1");
}

TEST(Place, TakesTheClosestOfSixtyFourNumaNodes) {
  // Groups of four are close, and every group but one has a node that is too small.
  std::vector<Amount> free(64, 4000);
  for (std::size_t id = 1; id < 64; id += 4) free[id] = id == 41 ? 4000 : 100;
  Report report = WithNuma(free);
  for (NumaNode& numa : report.numa_nodes) {
    for (int to = 0; to < 64; ++to)
      numa.distances.push_back(to == numa.id ? 10 : to / 4 == numa.id / 4 ? 22 : 30);
  }
  EXPECT_EQ(Try(report, Asking({{kCpu, 4000}, {kNuma, 4}})), "numa 40,41,42,43");
}

TEST(Place, NamesSparseNumaNodesByTheirIds) {
  Report report = WithNuma({1000, 4000});
  report.numa_nodes[1].id = 33;
  Node node = NodeOf(report);
  EXPECT_EQ(Take(node, Asking({{kCpu, 2500}, {kNuma, 1}})), "numa 33");
  EXPECT_EQ(Take(node, Asking({{kCpu, 2000}, {kNuma, 1}})), "numa_full");
}

TEST(Place, AccountsHugePagesForEachNumaNode) {
  const Resource pages = Resource::Named("hugepages-2Mi");
  Report report = WithNuma({4000, 4000});
  report.numa_nodes[1].resources.push_back({pages, kGi});
  Node node = NodeOf(report);
  EXPECT_EQ(Take(node, Asking({{pages, kGi}, {kNuma, 1}})), "numa 1");
  EXPECT_EQ(Take(node, Asking({{pages, 2 * kMi}, {kNuma, 1}})), "numa_full");
}

TEST(Place, PreferredRunsUnpinnedAndScoresBelowAnyPinnedFit) {
  Demand demand = Asking({{kCpu, 4000}, {kNuma, 1}});
  demand.numa_preferred = true;
  const Verdict unpinned = Place(NodeOf(WithNuma(std::vector<Amount>(8, 3000))), demand, {});
  EXPECT_EQ(Outcome(unpinned), "fits");
  EXPECT_LT(std::get<Fit>(unpinned).score,
            std::get<Fit>(Place(NodeOf(WithNuma({4000})), demand, {})).score);
}

TEST(Place, ANodeThatCannotPinStillTakesOtherPods) {
  Report report = WithNuma({4000});
  report.numa_refusal = "static CPU manager";
  report.disks = {ScratchDisk("a")};
  EXPECT_EQ(Try(report, Asking({{kNuma, 1}})), "numa_unavailable");
  EXPECT_EQ(Try(report, Asking({{kDisk, 1}})), "disks a");
}

TEST(Settle, SetsLoadAsideBeforeItOverbooksLeast) {
  Report report = WithNuma({2000, 3000});
  report.numa_nodes[1].resources[0].external = 3000;
  const Node node = NodeOf(report);
  const auto settle = [&](Amount cpu) {
    const Settled settled = Settle(node, Asking({{kCpu, cpu}, {kNuma, 1}}), {});
    return std::pair(settled.placement.numa_nodes.at(0), settled.overbooked);
  };
  EXPECT_EQ(settle(2000), std::pair(0, false));
  EXPECT_EQ(settle(3000), std::pair(1, false));
  EXPECT_EQ(settle(4000), std::pair(1, true));
  EXPECT_EQ(Settle(node, Asking({{kNuma, 3}}), {}).placement.numa_nodes, (std::vector{0, 1}));
}

TEST(Allows, GoesByRequestsAloneAndRefusesNonsense) {
  Report report = WithNuma({4000, 1000});
  report.numa_nodes[0].resources[0].external = 4000;
  const Node node = NodeOf(report);
  const Demand demand = Asking({{kCpu, 2000}, {kNuma, 1}});
  EXPECT_TRUE(Allows(node, demand, {{0}}));
  for (const Placement& bad :
       {Placement{{1}}, Placement{{7}}, Placement{{0, 1}}, Placement{}, Placement{{0}, {"a"}}}) {
    EXPECT_FALSE(Allows(node, demand, bad)) << Outcome(Fit{bad});
  }
  EXPECT_FALSE(Allows(node, Asking({{kNuma, 2}}), {{0, 0}}));
}

TEST(BuildNode, BelievesTheReportThenTheAnnotationThenGuesses) {
  auto report = std::make_shared<Report>(WithNuma({4000, 4000, 4000}));
  report->placements["corrected"] = {{0}};
  const Demand demand = Asking({{kCpu, 4000}, {kNuma, 1}});
  const Placement second{{1}};
  const Placement forged{{9}};
  const BoundPod bound_pods[] = {{"forged", &demand, &forged},
                                 {"corrected", &demand, &second},
                                 {"followed", &demand, &second}};
  std::vector<Placement> placements;
  const Node node = BuildNode({}, report, bound_pods, {}, {}, &placements);
  EXPECT_EQ(placements, (std::vector<Placement>{{{2}}, {{0}}, {{1}}}));
  EXPECT_EQ(FindResource(node.whole(), kCpu)->Room(), 0);
}

// As a stopping plugin reports it, with no slots on offer.
Report Stopping() {
  Report report = WithNuma({1000, 4000});
  report.disks = {ScratchDisk("a", 10 * kMega), ScratchDisk("b")};
  report.disks[0].is_default = true;
  report.plugin_stopping = true;
  for (Disk& disk : report.disks) disk.resources[0].offered = 0;
  for (NumaNode& numa : report.numa_nodes) numa.resources.push_back({kNuma, 256, 0});
  report.resources.push_back({kNuma, 512, 0});
  return report;
}

TEST(Place, AStoppingPluginRefusesEveryPodThatNeedsSlotsAndNoOther) {
  for (const Resource slot : {kNuma, kDisk}) {
    Demand demand = Asking({{slot, 1}, {kCpu, 99'000}});
    demand.priority = Policy().critical_priority;
    demand.numa_preferred = true;
    EXPECT_EQ(Try(Stopping(), demand), "plugin_stopping");
    EXPECT_EQ(Rate(NodeOf(Stopping()), demand, {}, {}).refusal,
              Refusal{Refusal::Code::kPluginStopping});
  }
  EXPECT_EQ(Try(Stopping(), Asking({{kCpu, 1000}, {kDiskBandwidth, kMega}})), "fits");
}

TEST(Settle, BoundPodsKeepTheirPlacesWhileThePluginStops) {
  Demand demand = Asking({{kCpu, 2000}, {kNuma, 1}, {kDisk, 1}, {kDiskBandwidth, 50 * kMega}});
  demand.numa_preferred = true;
  const Settled settled = Settle(NodeOf(Stopping()), demand, {});
  EXPECT_EQ(settled.placement, (Placement{{1}, {"b"}}));
  EXPECT_FALSE(settled.overbooked);
  EXPECT_TRUE(Allows(NodeOf(Stopping()), demand, settled.placement));
}

TEST(Resource, PodsCannotMakeBerthKeepNamesWithoutEnd) {
  const Resource offered = Resource::Named("example.com/on-a-node");
  std::size_t kept = 0;
  for (std::size_t i = 0; i < 2 * Resource::kMaxNamesFromPods; ++i) {
    kept += Resource::NamedByPod("example.com/" + std::to_string(i)).has_value();
  }
  EXPECT_EQ(kept, Resource::kMaxNamesFromPods);
  EXPECT_EQ(Resource::NamedByPod(offered.name()), offered);
  EXPECT_TRUE(Resource::NamedByPod("hugepages-32Mi"));
}

}  // namespace
}  // namespace berth
