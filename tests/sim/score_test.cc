// What the strategies must do in plain cases, however their weights are tuned.
#include <gtest/gtest.h>

#include "core/placement/place.h"

namespace berth {
namespace {

struct Shape {
  int numa_nodes = 2;
  Amount cores = 16;     // Of each NUMA node.
  Amount requested = 0;  // Cores, on the last NUMA node.
  Amount outside = 0;    // The same.
};

Fit PlaceOneCore(const Shape& shape, Strategy strategy, bool pinned) {
  constexpr Amount kMemoryEach = Amount{64} << 30;
  Report report;
  for (int id = 0; id < shape.numa_nodes; ++id) {
    const Amount outside = id == shape.numa_nodes - 1 ? 1000 * shape.outside : 0;
    report.numa_nodes.push_back(
        {.id = id,
         .resources = {{.resource = kCpu, .physical = 1000 * shape.cores, .external = outside},
                       {.resource = kMemory, .physical = kMemoryEach},
                       {.resource = kNuma, .physical = 256}}});
  }
  report.resources = {{.resource = kCpu,
                       .physical = 1000 * shape.cores * shape.numa_nodes,
                       .external = 1000 * shape.outside},
                      {.resource = kMemory, .physical = kMemoryEach * shape.numa_nodes}};
  const Policy policy{.strategy = strategy};
  Node node({}, std::make_shared<const Report>(report), policy);
  node.Charge({}, kCpu, 1000 * shape.requested);
  node.Charge({Scope::kNuma, shape.numa_nodes - 1}, kCpu, 1000 * shape.requested);
  Container container{.requests = {{kCpu, 1000}}};
  if (pinned) container.requests.Set(kNuma, 1);
  return std::get<Fit>(Place(node, DemandOf({.containers = {container}}), policy));
}

double Score(const Shape& shape, Strategy strategy, bool pinned) {
  return PlaceOneCore(shape, strategy, pinned).score;
}

TEST(Score, SpreadPrefersTheEmptierNodeAndPackTheFullerOne) {
  for (const bool pinned : {false, true}) {
    for (Amount cores = 1; cores < 16; ++cores) {
      const Shape emptier{.requested = cores - 1};
      const Shape fuller{.requested = cores};
      EXPECT_GT(Score(emptier, Strategy::kSpread, pinned),
                Score(fuller, Strategy::kSpread, pinned));
      EXPECT_GT(Score(fuller, Strategy::kPack, pinned), Score(emptier, Strategy::kPack, pinned));
    }
  }
}

TEST(Score, TheSameHoldsAmongNumaNodes) {
  EXPECT_EQ(PlaceOneCore({.requested = 1}, Strategy::kSpread, true).placement.numa_nodes.at(0), 0);
  EXPECT_EQ(PlaceOneCore({.requested = 1}, Strategy::kPack, true).placement.numa_nodes.at(0), 1);
}

TEST(Score, SpreadAvoidsOutsideLoad) {
  EXPECT_GT(Score({}, Strategy::kSpread, false), Score({.outside = 1}, Strategy::kSpread, false));
}

}  // namespace
}  // namespace berth
