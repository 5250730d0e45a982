#include <gtest/gtest.h>

#include "tests/core/builders.h"

namespace berth {
namespace {

Container Init(const Amounts& requests) { return {"", Container::Kind::kInit, requests}; }
Container Sidecar(const Amounts& requests) { return {"", Container::Kind::kSidecar, requests}; }
Container App(const Amounts& requests) { return {"", Container::Kind::kApp, requests}; }

TEST(EffectiveRequests, FollowsKubernetes) {
  const struct {
    const char* name;
    PodResources pod;
    Amount cpu;
  } rows[] = {
      {"AppContainersAddUp", {{App({{kCpu, 1}}), App({{kCpu, 2}})}}, 3},
      {"TheLargestInitContainerCounts",
       {{Init({{kCpu, 5}}), Init({{kCpu, 4}}), App({{kCpu, 1}})}},
       5},
      {"SidecarsAddToApps", {{Sidecar({{kCpu, 2}}), App({{kCpu, 1}})}}, 3},
      {"AnEarlierSidecarAddsToAnInit",
       {{Sidecar({{kCpu, 2}}), Init({{kCpu, 5}}), App({{kCpu, 1}})}},
       7},
      {"ALaterSidecarDoesNot", {{Init({{kCpu, 5}}), Sidecar({{kCpu, 2}}), App({{kCpu, 1}})}}, 5},
      {"PodLevelReplacesAndOverheadAdds", {{App({{kCpu, 1}})}, {{kCpu, 8}}, {{kCpu, 1}}}, 9},
      {"SumsSaturate", {{App({{kCpu, kUnlimited}}), App({{kCpu, 2}})}}, kUnlimited}};
  for (const auto& row : rows) EXPECT_EQ(EffectiveRequests(row.pod)[kCpu], row.cpu) << row.name;
}

TEST(Demand, TakesTheLargestCountAndASlotForEachContainer) {
  const Demand demand = DemandOf({{App({{kDisk, 2}}), App({{kDisk, 1}, {kNuma, 1}})}});
  EXPECT_EQ(demand.slots[Scope::kDisk], (std::vector{2, 1}));
  EXPECT_EQ(demand.slots[Scope::kNuma], (std::vector{1}));
  EXPECT_EQ(demand.requests[kDisk], 3);
}

TEST(Demand, AnInitContainersSlotIsHandedOn) {
  EXPECT_EQ(DemandOf({{Init({{kNuma, 1}}), App({{kNuma, 1}})}}).slots[Scope::kNuma],
            (std::vector{1}));
}

TEST(Demand, CountsThatMakeNoSenseGetAReason) {
  EXPECT_EQ(Asking({{kNuma, 0}}).problem, "berth.dev/numa is 0; ask for 1 to 1024 or leave it out");
  EXPECT_NE(Asking({{kDisk, kUnlimited}}).problem, "");
  EXPECT_TRUE(
      DemandOf({{Init({{kNuma, 1}}), App({})}}).problem.starts_with("only an init container"));
  EXPECT_EQ(Try(WithNuma({4000}), Asking({{kNuma, 0}})), "bad_request");
  EXPECT_EQ(Try(WithNuma({4000}), Asking({{kNuma, 999}})), "too_few_numa_nodes");
}

}  // namespace
}  // namespace berth
