// The annotations for exclusive cores and devices, and how what follows from them is stored.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "kube/objects/holds.h"
#include "kube/objects/node_berth.h"
#include "kube/objects/pod.h"

namespace berth::kube {
namespace {

Pod PodWithLimits(const std::string& annotations, const std::string& limits) {
  const std::string text = fmt::format(
      R"({{"metadata": {{"annotations": {{{}}}}}, "spec": {{"containers": [{{"resources": {{"limits": {{{}}}}}}}]}}}})",
      annotations, limits);
  return DecodePod(JsonDocument::Parse(text)->root());
}

TEST(Pinning, AContradictionIsNamed) {
  constexpr const char* kExclusive = R"("berth.dev/cpu-policy": "exclusive")";
  constexpr const char* kNear = R"("berth.dev/near": " a.com/gpu ")";
  const struct {
    const char* annotations;
    const char* limits;
    const char* problem;
  } rows[] = {{kExclusive, R"("cpu": 1, "berth.dev/numa": 1)", "^$"},
              {kExclusive, R"("cpu": 1)", "needs berth.dev/numa"},
              {kExclusive, R"("berth.dev/numa": 1)", "needs a CPU request"},
              {R"("berth.dev/cpu-policy": "static")", "", "write shared or exclusive"},
              {"", R"("berth.dev/exclusive-cores": 1)", "give it the annotation"},
              {kNear, R"("a.com/gpu": 1)", "^$"},
              {kNear, R"("a.com/nic": 1)", "no app container or sidecar asks"},
              {kNear, R"("a.com/gpu": 2, "berth.dev/numa": 2)", "ask for 1 and not for 2"},
              {R"("berth.dev/near": "cpu")", R"("cpu": 1)", "name another plugin's devices"}};
  for (const auto& row : rows) {
    const Pod pod = PodWithLimits(row.annotations, row.limits);
    EXPECT_THAT(pod.demand.problem, testing::ContainsRegex(row.problem)) << row.limits;
    EXPECT_TRUE(pod.warnings.empty());
  }
}

TEST(Pinning, OnlyAGuaranteedPodHasStaticNeeds) {
  EXPECT_EQ(PodWithLimits("", R"("cpu": 2, "memory": 5)").demand.static_needs,
            (StaticNeeds{.amounts = {{kCpu, 2000}, {kMemory, 5}}, .whole_cpus = true}));
  EXPECT_EQ(PodWithLimits("", R"("cpu": 2)").demand.static_needs, StaticNeeds{});
}

TEST(Pinning, APodCannotClaimToHoldDevices) {
  EXPECT_FALSE(
      PodWithLimits(
          R"("berth.dev/placement": "{\"grants\": [{\"numaNode\": 0, \"resource\": \"cpu\", \"amount\": 9}]}")",
          "")
          .proposal);
}

TEST(Pinning, ReportsAndHoldsKeepWhatTheyNeed) {
  const Resource gpu = Resource::Named("a.com/gpu");
  const Report report{
      .single_numa_node = true,
      .numa_nodes = {{.threads_per_core = 2, .kubelet = {{gpu, 2, 1}, {kCpu, 3000, 0}}}},
      .placements = {{"a", {.grants = {{0, gpu, 1}, {0, kCpu, 3000}}}}},
      .exclusive = {{"b", {"2-3", 250}}}};
  const auto stored = JsonDocument::Parse(EncodeNodeBerth({.report = report}));
  EXPECT_EQ(DecodeNodeBerth(stored->root())->report, report);
  EXPECT_TRUE(UnknownReportKeys(stored->root()).empty());

  const Demand demand{.exclusive = true, .static_needs = {{{kCpu, 2000}}}};
  const Hold hold{.uid = "a",
                  .demand = std::make_shared<Demand>(demand),
                  .placement = {.possible = {{0, 1}, {1, 2}}}};
  const Hold read = DecodeHolds(EncodeHolds("", {&hold, 1}, {}), {}).holds.at(0);
  EXPECT_EQ(*read.demand, demand);
  EXPECT_EQ(read.placement, hold.placement);
}

}  // namespace
}  // namespace berth::kube
