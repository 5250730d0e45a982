// Spare resources go through the same rule for room as all others.
#include <gmock/gmock.h>

#include "tests/core/builders.h"

namespace berth {
namespace {

// Ordinary pods use 1 CPU of NUMA node 0, and 3 of NUMA node 1. Each has 4.
Report Lending() {
  Report report = WithNuma({4000, 4000});
  const auto lend = [](Supplies& supplies, Amount size, Amount used) {
    supplies.push_back({.resource = kSpareCpu, .physical = size, .unreserved = used});
    supplies.push_back({kSpareMemory, 8 * kGi});
  };
  lend(report.resources, 8000, 4000);
  lend(report.numa_nodes[0].resources, 4000, 1000);
  lend(report.numa_nodes[1].resources, 4000, 3000);
  return report;
}

Demand Borrowing(Amount millicores, Amounts more = {}) {
  more.Add({{kSpareCpu, millicores}, {kSpareMemory, kGi}});
  Demand demand = Asking(more);
  demand.SetPriority(2'000'000'000);
  return demand;
}

TEST(Spare, APodGetsOnlyWhatIsUnusedWhateverItsPriorityOrTheProfile) {
  for (const bool load_only_scores : {false, true}) {
    Report report = Lending();
    report.load_only_scores = load_only_scores;
    EXPECT_EQ(Try(report, Borrowing(4000)), "fits");
    EXPECT_EQ(Try(report, Borrowing(4001)), "node_full");
    EXPECT_EQ(Try(report, Borrowing(3000, {{kNuma, 1}})), "numa 0");
    EXPECT_EQ(Try(report, Borrowing(3001, {{kNuma, 1}})), "numa_full");
    EXPECT_EQ(Try(report, Borrowing(100), {.stale = true}), "stale_report");
  }
  EXPECT_EQ(Try(WithNuma({4000}), Borrowing(100)), "not_offered");
}

TEST(Spare, AnOrdinaryPodGetsTheSameAnswerAndScoreBesideSparePods) {
  Node node = NodeOf(Lending());
  const Demand ordinary = Asking({{kCpu, 4000}, {kMemory, 16 * kGi}, {kNuma, 1}});
  const Fit alone = std::get<Fit>(Place(node, ordinary, {}));
  ASSERT_EQ(Take(node, Borrowing(3000, {{kNuma, 1}})), "numa 0");
  const Fit beside = std::get<Fit>(Place(node, ordinary, {}));
  EXPECT_EQ(beside.placement, alone.placement);
  EXPECT_EQ(beside.score, alone.score);
}

TEST(Spare, ARequestThatMakesNoSenseGetsAReason) {
  const std::pair<Demand, const char*> rows[] = {
      {Borrowing(100, {{kCpu, 1}}), "and for cpu too"},
      {Borrowing(100, {{kMemory, 1}}), "and for memory too"},
      {Asking({{kSpareCpu, 100}}), "needs berth.dev/spare-memory too"},
      {Asking({{kSpareMemory, kGi}}), "needs berth.dev/spare-cpu too"},
      {Borrowing(2), "did you mean 2k?"},
      {Asking({{kSpareCpu, 100}, {kSpareMemory, 4}}), "did you mean 4Gi?"}};
  for (const auto& [demand, reason] : rows) {
    EXPECT_THAT(WhyInvalid(CheckDemand(demand, {}).value_or(Refusal{}), demand),
                testing::HasSubstr(reason));
  }
  EXPECT_FALSE(Borrowing(100, {{kCpu, 1}}).spare);
  const Demand sandboxed =
      DemandOf({.containers = {{.requests = Borrowing(100).requests}}, .overhead = {{kCpu, 250}}});
  EXPECT_TRUE(sandboxed.spare && sandboxed.problem.empty());
}

TEST(Spare, EveryOrdinaryPodOutranksEverySpareOne) {
  Demand lowest = Asking({});
  lowest.SetPriority(INT32_MIN);
  EXPECT_GT(lowest.priority, Borrowing(100).priority);
}

}  // namespace
}  // namespace berth
