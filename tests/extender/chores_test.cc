// What the extender does unasked: waking the scheduler, taking off taints, evicting.
#include "tests/extender/fixture.h"

namespace berth::extender {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class ChoresTest : public ExtenderTest {
 protected:
  bool Sees(const std::string& request, std::size_t times = 1) {
    return Eventually([&] { return api_.Requests(request).size() >= times; });
  }
};

TEST_F(ChoresTest, WakesOnlyForRoomThatAWaitingPodCanUse) {
  for (const char* name : {"a-too-small", "b-ruled-out", "c-enough"}) AddNode(name, {3, 3});
  Start();
  ASSERT_THAT(Filter(NumaPod("p", 5), {"a-too-small", "c-enough"}).passed, IsEmpty());
  EXPECT_EQ(Metric("berth_waiting_pods"), 1);
  AddNode("a-too-small", {4, 4});
  AddNode("b-ruled-out", {8});
  AddNode("c-enough", {5, 3});
  ASSERT_TRUE(Eventually([&] { return Metric("berth_wakeups_total") == 1; }));
  EXPECT_THAT(api_.Requests("PATCH"),
              ElementsAre(AllOf(HasSubstr("nodes/c-enough"), HasSubstr("berth.dev/wake"))));
  EXPECT_EQ(Metric("berth_waiting_pods"), 0);
}

TEST_F(ChoresTest, WakesWhenANodeJoinsAndKeepsTryingUntilThatWorks) {
  Start();
  ASSERT_FALSE(Fits(NumaPod("p", 1), "late"));
  Intercept("/nodes/", kube::ApiReply{503});
  AddNode("late", {4});
  ASSERT_TRUE(Sees("PATCH", 2));
  api_.SetFault({});
  EXPECT_TRUE(Eventually([&] { return Metric("berth_wakeups_total") == 1; }));
}

TEST_F(ChoresTest, ANodeThatJoinsAndIsRuledOutDoesNotUseUpTheWakeUp) {
  AddNode("wanted", {1});
  Start();
  ASSERT_FALSE(Fits(NumaPod("p", 2), "wanted"));
  AddNode("of-another-pool", {4});
  ASSERT_TRUE(Sees("PATCH /api/v1/nodes/of-another-pool"));
  AddNode("wanted", {2});
  EXPECT_TRUE(Sees("PATCH /api/v1/nodes/wanted"));
}

TEST_F(ChoresTest, WakesAPodThatAnEarlierProcessRefused) {
  AddNode("n", {4});
  const kube::FakeObject resident = Create(On("n", NumaPod("resident", 4)));
  kube::FakeObject waiting = NumaPod("waiting", 4);
  waiting.status = R"("conditions":[{"type":"PodScheduled","reason":"Unschedulable"}])";
  Create(waiting);
  Start();
  EXPECT_EQ(Metric("berth_waiting_pods"), 1);
  api_.Delete(kube::kPodsPath, resident);
  EXPECT_TRUE(Sees("PATCH /api/v1/nodes/n"));
}

TEST_F(ChoresTest, TheStartupTaintGoesWithTheFirstReport) {
  for (const char* name : {"reports", "silent"}) {
    api_.Put(kube::kNodesPath,
             WithSpec(NodeNamed(name), R"("taints":[{"key":"x"},{"key":"berth.dev/not-ready"}])"));
  }
  Start();
  api_.Put(kReportsPath, ReportOf("reports", {4}));
  ASSERT_TRUE(Sees("PATCH /api/v1/nodes/reports", 2));
  EXPECT_THAT(api_.Requests("PATCH")[0], HasSubstr(R"({"op":"remove","path":"/spec/taints/1"})"));
  EXPECT_THAT(api_.Requests("nodes/silent"), IsEmpty());
}

class EvictionTest : public ChoresTest {
 protected:
  EvictionTest() {
    const std::string scratch = R"(,"berth.dev/disk":"1")";
    AddNode("n", {8});
    Create(On("elsewhere", NumaPod("foreign", 1, scratch)));
    Create(On("n", NumaPod("diskless", 1)));
    Create(On("n", NumaPod("neighbour", 1, scratch)));
    Create(On("n", NumaPod("hog", 1, scratch)));
    api_.Put(kReportsPath,
             ReportOf("n", {8},
                      R"(,"overruns":[{"uid":"uid-foreign"},{"uid":"uid-diskless"},)"
                      R"({"uid":"uid-hog","disk":"a","used":"3Gi","requested":"1Gi"}])"));
  }
};

TEST_F(EvictionTest, ANodeCanHaveOnlyItsOwnScratchPodsEvicted) {
  Start();
  ASSERT_TRUE(Sees("/events"));
  EXPECT_THAT(api_.Requests("/eviction"),
              ElementsAre(AllOf(HasSubstr("pods/hog/"), HasSubstr(R"({"uid":"uid-hog"})"))));
  EXPECT_THAT(api_.Requests("/events")[0], AllOf(HasSubstr("ScratchEvicted"), HasSubstr("3 GiB")));
  EXPECT_EQ(Metric("berth_evictions_total"), 1);
}

TEST_F(EvictionTest, ADisruptionBudgetIsRespectedAndTriedAgain) {
  timing_.eviction_retry = 5ms;
  Intercept("/eviction", kube::ApiReply{429});
  Start();
  ASSERT_TRUE(Sees("/eviction", 2));
  EXPECT_THAT(api_.Requests("/events"), IsEmpty());
  api_.SetFault({});
  EXPECT_TRUE(Sees("/events"));
}

}  // namespace
}  // namespace berth::extender
