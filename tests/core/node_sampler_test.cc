#include "core/placement/node_sampler.h"

#include <gmock/gmock.h>

#include <functional>
#include <set>

namespace berth {
namespace {

using testing::ElementsAre;

// Nodes named "0", "1" and so on. Unless a test says otherwise, each fits and scores its number.
class NodeSamplerTest : public testing::Test {
 protected:
  NodeSamplerTest() {
    for (int number = 0; number < 100; ++number) names_.push_back(std::to_string(number));
  }

  std::vector<int> Search(std::size_t limit) {
    const std::vector<std::string_view> candidates(names_.begin(), names_.end());
    tried_.clear();
    std::vector<int> numbers;
    for (const NodeSampler::Choice& choice :
         sampler_.Shortlist(candidates, limit, [&](std::size_t position) {
           return rate_(tried_.emplace_back(std::stoi(names_[position])));
         })) {
      numbers.push_back(std::stoi(names_[choice.position]));
    }
    return numbers;
  }

  using Suitability = NodeSampler::Suitability;
  NodeSampler sampler_;
  std::vector<std::string> names_;
  std::vector<int> tried_;
  std::function<std::optional<Suitability>(int)> rate_ = [](int number) {
    return Suitability{.score = 1.0 * number};
  };
};

TEST_F(NodeSamplerTest, KeepsTheBestOfThreeTimesTheLimitAndReachesEveryNodeInTime) {
  std::vector<int> shortlist = Search(2);
  ASSERT_EQ(tried_.size(), 6U);
  std::ranges::sort(tried_, std::greater());
  EXPECT_THAT(shortlist, ElementsAre(tried_[0], tried_[1]));
  for (int search = 0; search < 25; ++search) shortlist = Search(2);
  EXPECT_THAT(shortlist, ElementsAre(99, 98));
}

TEST_F(NodeSamplerTest, FindsItsFavouritesByNameWhenTheListChanges) {
  const std::vector<int> before = Search(2);
  std::ranges::reverse(names_);
  std::erase(names_, std::to_string(before[1]));
  Search(2);
  EXPECT_EQ(tried_.at(0), before[0]);
  EXPECT_EQ(std::set(tried_.begin(), tried_.end()).size(), 6U);
  names_.clear();
  EXPECT_THAT(Search(2), ElementsAre());
}

TEST_F(NodeSamplerTest, TriesEveryNodeOnceBeforeItGivesUp) {
  Search(2);
  rate_ = [](int) { return std::nullopt; };
  EXPECT_THAT(Search(2), ElementsAre());
  EXPECT_EQ(tried_.size(), 100U);
  EXPECT_EQ(std::set(tried_.begin(), tried_.end()).size(), 100U);
}

TEST_F(NodeSamplerTest, NoLimitReturnsAllAndATieGoesToTheEarliest) {
  rate_ = [](int number) { return Suitability{.score = number < 7 ? 0.0 : 1.0}; };
  const std::vector<int> all = Search(0);
  EXPECT_EQ(all.size(), 100U);
  EXPECT_EQ(all.front(), 7);
}

TEST_F(NodeSamplerTest, DrawsFromEachZoneInTurn) {
  names_.resize(9);
  rate_ = [](int number) { return Suitability{1.0 * number, number < 2 ? "poor" : "rich"}; };
  EXPECT_THAT(Search(3), ElementsAre(8, 7, 1));
}

TEST_F(NodeSamplerTest, GoesOnUntilItHasANodeWithoutASoftTaint) {
  rate_ = [](int number) { return Suitability{1.0 * number, "", number != 0}; };
  EXPECT_THAT(Search(2), ElementsAre(99, 0));
}

TEST(SchedulerSample, TakesTheBestOfEachStretchAndLooksFurtherOnlyIfNoneFits) {
  SchedulerSample sample(3);
  // Only even nodes pass the scheduler's checks.
  const auto best = [&](std::size_t least_that_fits) {
    const auto passes = [](std::size_t at) { return at % 2 == 0; };
    return sample.Best(20, passes, [&](std::size_t at) {
      return passes(at) && at >= least_that_fits ? std::optional(1.0 * at) : std::nullopt;
    });
  };
  EXPECT_EQ(best(0), 4);
  EXPECT_EQ(best(0), 10);
  EXPECT_EQ(best(17), 18);  // The scheduler stops at 16.
  EXPECT_EQ(best(0), 18);
  EXPECT_EQ(best(0), 8);
  EXPECT_EQ(best(19), std::nullopt);
}

}  // namespace
}  // namespace berth
