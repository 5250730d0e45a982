// How scoring behaves once it has learned from a cluster.
#include "core/placement/pod_mix.h"

#include <gtest/gtest.h>

#include <deque>

#include "tests/core/builders.h"

namespace berth {
namespace {

Demand PinnedCores(Amount cores) { return Asking({{kCpu, 1000 * cores}, {kNuma, 1}}); }

class PodMixTest : public testing::Test {
 protected:
  // The cores of each NUMA node, and how many of them are requested.
  const Node& AddNode(std::vector<Amount> cores, const std::vector<Amount>& requested = {}) {
    for (Amount& each : cores) each *= 1000;
    Node& node = nodes_.emplace_back(NodeOf(WithNuma(cores)));
    for (int id = 0; id < std::ssize(requested); ++id)
      node.Charge(PinnedCores(requested[id]), {.numa_nodes = {id}});
    return node;
  }

  Policy Learned(Strategy strategy) const {
    std::vector<const Node*> sample;
    sample.reserve(nodes_.size());
    for (const Node& node : nodes_) sample.push_back(&node);
    return {.strategy = strategy, .mix = learner_.Learn(sample)};
  }

  double Score(const Node& node, const Demand& demand, Strategy strategy) const {
    return std::get<Fit>(Place(node, demand, Learned(strategy))).score;
  }

  std::deque<Node> nodes_;
  PodMixLearner learner_;
};

TEST_F(PodMixTest, NothingIsLearnedWithoutNodes) {
  learner_.AddPod(PinnedCores(1));
  EXPECT_EQ(learner_.Learn({}), nullptr);
}

TEST_F(PodMixTest, AmongLikeNodesAndReplicasSpreadTakesTheEmptierAndPackTheFuller) {
  const Demand pod = PinnedCores(3);
  learner_.AddPod(pod);
  for (Amount requested = 0; requested <= 12; requested += 3) AddNode({16}, {requested});
  for (std::size_t at = 1; at < nodes_.size(); ++at) {
    EXPECT_GT(Score(nodes_[at - 1], pod, Strategy::kSpread),
              Score(nodes_[at], pod, Strategy::kSpread));
    EXPECT_LT(Score(nodes_[at - 1], pod, Strategy::kPack), Score(nodes_[at], pod, Strategy::kPack));
  }
}

TEST_F(PodMixTest, TheSameHoldsForMixedPodsWhileThereIsPlentyOfRoom) {
  for (const Amount cores : {1, 2, 3, 4}) learner_.AddPod(PinnedCores(cores));
  for (Amount requested = 0; requested < 20; ++requested) AddNode({32}, {requested});
  const Demand pod = PinnedCores(1);
  for (std::size_t at = 1; at < nodes_.size(); ++at) {
    EXPECT_GT(Score(nodes_[at - 1], pod, Strategy::kSpread),
              Score(nodes_[at], pod, Strategy::kSpread));
    EXPECT_LT(Score(nodes_[at - 1], pod, Strategy::kPack), Score(nodes_[at], pod, Strategy::kPack));
  }
}

TEST_F(PodMixTest, SpreadStillAvoidsOutsideLoad) {
  learner_.AddPod(PinnedCores(1));
  Report loaded = WithNuma({16'000});
  loaded.resources[0].external = loaded.numa_nodes[0].resources[0].external = 2000;
  const Node idle = AddNode({16});
  EXPECT_GT(Score(idle, PinnedCores(1), Strategy::kSpread),
            Score(NodeOf(loaded), PinnedCores(1), Strategy::kSpread));
}

TEST_F(PodMixTest, ASmallPodLeavesAWholeNumaNodeToLargePodsUntilTheyAreGone) {
  const Node& node = AddNode({16, 16}, {0, 4});
  learner_.AddPod(PinnedCores(1));
  // No two are alike.
  for (Amount less = 0; less < 500; ++less)
    learner_.AddPod(Asking({{kCpu, 16'000 - less}, {kNuma, 1}}));
  EXPECT_EQ(Outcome(Place(node, PinnedCores(1), Learned(Strategy::kSpread))), "numa 1");
  for (Amount less = 0; less < 500; ++less)
    learner_.RemovePod(Asking({{kCpu, 16'000 - less}, {kNuma, 1}}));
  EXPECT_EQ(Outcome(Place(node, PinnedCores(1), Learned(Strategy::kSpread))), "numa 0");
}

TEST_F(PodMixTest, PackTurnsLastToTheOnlyNodeThatHoldsTheLargePods) {
  const Node& large = AddNode({32, 32}, {8, 8});
  for (int count = 0; count < 8; ++count) AddNode({16, 16});
  learner_.AddPod(PinnedCores(30));
  learner_.AddPod(PinnedCores(2));
  EXPECT_GT(Score(nodes_.back(), PinnedCores(2), Strategy::kPack),
            Score(large, PinnedCores(2), Strategy::kPack));
}

}  // namespace
}  // namespace berth
