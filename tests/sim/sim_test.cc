#include <gtest/gtest.h>

#include "tests/sim/simulate.h"

namespace berth::sim {
namespace {

// Overloaded, so that every kind of room runs out.
constexpr Settings kCrowded{.servers = 20, .load = 1.3, .warm_up = 0, .lifetimes = 6};

TEST(Simulator, PodsRangeFromATenthToAHundredCoresWithAMedianNearEleven) {
  std::vector<Amount> cpus;
  for (const Job& job : MakeScenario({}, 1).jobs) cpus.push_back(job.size.cpu);
  std::ranges::sort(cpus);
  EXPECT_EQ(cpus.front(), 100);
  EXPECT_EQ(cpus.back(), 100'000);
  EXPECT_NEAR(cpus[cpus.size() / 2], 11'000, 1000);
}

TEST(Simulator, BerthKillsNoPodAndOversubscribesNoDisk) {
  for (const std::uint64_t seed : {1, 2, 3}) {
    const Scenario scenario = MakeScenario(kCrowded, seed);
    for (const Strategy strategy : {Strategy::kSpread, Strategy::kPack}) {
      const Tally tally = Simulate(scenario, *MakeBerth(scenario.servers, strategy));
      EXPECT_EQ(tally.killed, 0) << "seed " << seed;
      EXPECT_EQ(tally.disks_oversubscribed, 0) << "seed " << seed;
      EXPECT_GT(tally.refused, 0) << "seed " << seed;
      EXPECT_GT(tally.placed_cpu, tally.usable_cpu / 2) << "seed " << seed;
    }
  }
}

TEST(Simulator, NodeTotalsAloneDoBoth) {
  const Scenario scenario = MakeScenario(kCrowded, 1);
  const Tally tally = Simulate(scenario, *MakeNodeTotals(scenario.servers));
  EXPECT_GT(tally.killed, 0);
  EXPECT_GT(tally.disks_oversubscribed, 0);
}

TEST(Simulator, PackPlacesMoreThanFirstFitAndLessThanTheBound) {
  const Scenario scenario = MakeScenario({.servers = 60, .warm_up = 2, .lifetimes = 6}, 1000);
  const Tally pack = Simulate(scenario, *MakeBerth(scenario.servers, Strategy::kPack));
  EXPECT_GT(pack.placed_cpu, Simulate(scenario, *MakeFirstFit(scenario.servers)).placed_cpu);
  EXPECT_LT(pack.placed_cpu, SimulateBound(scenario).placed_cpu);
}

TEST(Simulator, BothStrategiesStrandLessThanFirstFitWhenPodsStay) {
  const Scenario scenario = MakeScenario(
      {.workload = Workload::kSkewed, .departures = false, .servers = 50, .load = 1}, 1);
  const Tally first_fit = Simulate(scenario, *MakeFirstFit(scenario.servers));
  for (const Strategy strategy : {Strategy::kSpread, Strategy::kPack}) {
    const Tally tally = Simulate(scenario, *MakeBerth(scenario.servers, strategy));
    EXPECT_GT(tally.placed_cpu, first_fit.placed_cpu);
    EXPECT_EQ(tally.killed, 0);
  }
}

TEST(Simulator, SpreadCrowdsFewNodesOfAQuietCluster) {
  const Scenario scenario = MakeScenario(
      {.workload = Workload::kSkewed, .departures = false, .servers = 50, .load = 0.3}, 1);
  const Tally spread = Simulate(scenario, *MakeBerth(scenario.servers, Strategy::kSpread));
  EXPECT_LE(spread.servers_crowded, spread.servers_seen / 10);
  const Tally first_fit = Simulate(scenario, *MakeFirstFit(scenario.servers));
  EXPECT_GT(first_fit.servers_crowded, first_fit.servers_seen / 5);
}

}  // namespace
}  // namespace berth::sim
