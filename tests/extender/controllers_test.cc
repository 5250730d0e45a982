// The controllers: waking the scheduler, removing the start-up taint, and evicting.
#include "tests/extender/fixture.h"

namespace berth::extender {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using ControllerTest = ExtenderTest;

kube::FakeObject TaintedNode(const std::string& name) {
  return WithSpec(NodeNamed(name), R"("taints":[{"key":"berth.dev/not-ready"}])");
}

TEST_F(ControllerTest, WakesOnlyForRoomThatAWaitingPodCanUse) {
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

TEST_F(ControllerTest, WakesWhenANodeJoinsAndKeepsTryingUntilThatWorks) {
  Start();
  ASSERT_FALSE(Fits(NumaPod("p", 1), "late"));
  Intercept("/nodes/", kube::ApiReply{503});
  AddNode("late", {4});
  ASSERT_TRUE(Sees("PATCH", 2));
  api_.SetFault({});
  EXPECT_TRUE(Eventually([&] { return Metric("berth_wakeups_total") == 1; }));
}

TEST_F(ControllerTest, ANodeThatJoinsAndIsRuledOutDoesNotUseUpTheWakeUp) {
  AddNode("wanted", {1});
  Start();
  ASSERT_FALSE(Fits(NumaPod("p", 2), "wanted"));
  AddNode("of-another-pool", {4});
  ASSERT_TRUE(Sees("PATCH /api/v1/nodes/of-another-pool"));
  AddNode("wanted", {2});
  EXPECT_TRUE(Sees("PATCH /api/v1/nodes/wanted"));
}

TEST_F(ControllerTest, WakesAPodThatAnEarlierProcessRefused) {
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

TEST_F(ControllerTest, ANewLeaderWakesAPodThatAnotherReplicaRefused) {
  lease_ = LeaseOptions{.ns = "berth", .name = "lease", .identity = "me", .period = 2ms};
  AddNode("n", {4});
  Intercept("/leases", kube::ApiReply{503});
  Start();
  kube::FakeObject waiting = NumaPod("waiting", 4);
  waiting.status = R"("conditions":[{"type":"PodScheduled","reason":"Unschedulable"}])";
  Create(waiting);
  Intercept("/leases", kube::ApiReply{200, R"({"metadata":{"resourceVersion":"1"}})"});
  EXPECT_TRUE(Sees("PATCH /api/v1/nodes/n"));
}

TEST_F(ControllerTest, ALeaderWhoseWatchStaysBrokenGivesUpTheLease) {
  lease_ = LeaseOptions{.ns = "berth", .name = "lease", .identity = "me", .period = 2ms};
  timing_.now = clock_.source();
  const auto broken = std::make_shared<std::atomic<bool>>(false);
  api_.SetFault([broken](const kube::ApiRequest& request) {
    std::optional<absl::StatusOr<kube::ApiReply>> reply;
    if (request.path.find("/leases") != std::string::npos) {
      reply.emplace(kube::ApiReply{
          200, R"({"metadata":{"resourceVersion":"1"},"spec":{"holderIdentity":"me"}})"});
    } else if (*broken) {
      reply.emplace(kube::ApiReply{503});
    }
    return reply;
  });
  const auto comes_to = [&](double leader) {
    return Eventually([&] {
      clock_.Advance(10ms);
      return Metric("berth_leader") == leader;
    });
  };
  Start();
  ASSERT_TRUE(comes_to(1));
  *broken = true;
  api_.Compact();
  EXPECT_TRUE(comes_to(0));
  EXPECT_TRUE(Eventually([&] {
    return testing::Value(api_.Requests("PUT"),
                          testing::Contains(HasSubstr(R"("holderIdentity":"")")));
  }));
  *broken = false;
  EXPECT_TRUE(comes_to(1));
}

TEST_F(ControllerTest, TheStartupTaintGoesWithTheFirstReport) {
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

TEST_F(ControllerTest, AStoppingPluginNeitherLiftsTheTaintNorWakesUntilItIsBack) {
  api_.Put(kube::kNodesPath, TaintedNode("a"));
  api_.Put(kReportsPath, ReportOf("a", {4}, R"(,"pluginStopping":true)"));
  api_.Put(kube::kNodesPath, TaintedNode("marker"));
  api_.Put(kReportsPath, ReportOf("marker", {1}));
  Start();
  ASSERT_FALSE(Fits(NumaPod("p", 4), "a"));
  ASSERT_TRUE(Sees("PATCH /api/v1/nodes/marker", 3));
  EXPECT_THAT(api_.Requests("nodes/a"), IsEmpty());

  api_.Put(kReportsPath, ReportOf("a", {4}));
  EXPECT_TRUE(Eventually([&] { return Metric("berth_wakeups_total") == 1; }));
  EXPECT_TRUE(Eventually([&] {
    return testing::Value(api_.Requests("nodes/a"), testing::Contains(HasSubstr("/spec/taints")));
  }));
}

// The requests about one object are denied (false) or never answered (true).
class OneBadObjectTest : public ExtenderTest, public testing::WithParamInterface<bool> {
 protected:
  void Break(const std::string& part) {
    if (GetParam()) return Hang(part);
    Intercept(part, kube::ApiReply{403});
  }
};
INSTANTIATE_TEST_SUITE_P(DeniedOrHanging, OneBadObjectTest, testing::Bool());

TEST_P(OneBadObjectTest, DoesNotStopWakeUpsThroughOtherNodes) {
  timing_.backoff = {1h, 1h};
  for (const char* name : {"a", "b", "substitute"}) AddNode(name, {1});
  Start();
  ASSERT_THAT(Filter(NumaPod("p", 2), {"a", "substitute"}).passed, IsEmpty());
  ASSERT_FALSE(Fits(NumaPod("q", 3), "b"));
  Break("/nodes/a");
  AddNode("a", {2});
  ASSERT_TRUE(Sees("PATCH /api/v1/nodes/a"));
  AddNode("b", {3});
  EXPECT_TRUE(Sees("PATCH /api/v1/nodes/b"));
}

TEST_P(OneBadObjectTest, DoesNotKeepTheTaintOnOtherNodes) {
  Break("/nodes/a");
  for (const char* name : {"a", "b"}) api_.Put(kube::kNodesPath, TaintedNode(name));
  api_.Put(kReportsPath, ReportOf("a", {4}));
  Start();
  ASSERT_TRUE(Sees("PATCH /api/v1/nodes/a"));
  api_.Put(kReportsPath, ReportOf("b", {4}));
  EXPECT_TRUE(Sees("PATCH /api/v1/nodes/b"));
}

TEST_P(OneBadObjectTest, DoesNotStopOtherEvictions) {
  Break("/pods/a/eviction");
  AddNode("n", {8});
  for (const char* name : {"a", "b"}) Create(On("n", NumaPod(name, 1, R"(,"berth.dev/disk":"1")")));
  api_.Put(kReportsPath, ReportOf("n", {8}, R"(,"overruns":[{"uid":"uid-a"}])"));
  Start();
  ASSERT_TRUE(Sees("/pods/a/eviction"));
  api_.Put(kReportsPath, ReportOf("n", {8}, R"(,"overruns":[{"uid":"uid-a"},{"uid":"uid-b"}])"));
  EXPECT_TRUE(Eventually([&] { return Metric("berth_evictions_total") == 1; }));
}

TEST_F(ControllerTest, AWakeUpThatItsNodeDeniesGoesThroughAnotherOfThePodsCandidates) {
  timing_.backoff = {1h, 1h};
  for (const char* name : {"denies", "candidate", "ruled-out"}) AddNode(name, {1});
  Start();
  ASSERT_THAT(Filter(NumaPod("p", 2), {"denies", "candidate"}).passed, IsEmpty());
  Intercept("/nodes/denies", kube::ApiReply{403});
  AddNode("denies", {2});
  ASSERT_TRUE(Sees("PATCH", 2));
  EXPECT_THAT(api_.Requests("PATCH")[1], HasSubstr("nodes/candidate"));
  EXPECT_TRUE(Eventually(
      [&] { return Metric(R"(berth_controller_failures_total{controller="wake"})") >= 1; }));
}

class EvictionTest : public ControllerTest {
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

TEST_F(EvictionTest, ANodeCanReclaimOnlyFromItsOwnSparePods) {
  kube::FakeObject spare{
      .ns = "ns",
      .node = "n",
      .spec = R"("containers":[{"resources":{"limits":{"berth.dev/spare-cpu":"100"}}}])"};
  for (const char* name : {"large", "starved"}) {
    spare.name = spare.uid = name;
    Create(spare);
  }
  api_.Put(kReportsPath, ReportOf("n", {8},
                                  R"(,"reclaims":[{"uid":"uid-hog","reason":"memory"},)"
                                  R"({"uid":"uid-foreign","reason":"memory"},)"
                                  R"({"uid":"large","reason":"memory","message":"of that"},)"
                                  R"({"uid":"starved","reason":"cpu"}])"));
  Start();
  ASSERT_TRUE(Sees("/events", 2));
  EXPECT_THAT(api_.Requests("/eviction"),
              testing::UnorderedElementsAre(
                  AllOf(HasSubstr("pods/large/"), HasSubstr(R"("gracePeriodSeconds":1)")),
                  AllOf(HasSubstr("pods/starved/"), testing::Not(HasSubstr("gracePeriod")))));
  EXPECT_THAT(api_.Requests("/events"), testing::Contains(HasSubstr("spare pod, because of that")));
  EXPECT_EQ(Metric(R"(berth_spare_evictions_total{reason="memory"})"), 1);
}

TEST_F(EvictionTest, AnEvictionForMemoryDoesNotWaitForThePauseAfterAnother) {
  Create({.name = "spare",
          .ns = "ns",
          .uid = "spare",
          .node = "n",
          .spec = R"("containers":[{"resources":{"limits":{"berth.dev/spare-cpu":"100"}}}])"});
  api_.Put(kReportsPath, ReportOf("n", {8}, R"(,"reclaims":[{"uid":"spare","reason":"cpu"}])"));
  Start();
  ASSERT_TRUE(Sees("/eviction"));
  api_.Put(kReportsPath, ReportOf("n", {8}, R"(,"reclaims":[{"uid":"spare","reason":"memory"}])"));
  ASSERT_TRUE(Sees("/eviction", 2));
  EXPECT_THAT(api_.Requests("/eviction")[1], HasSubstr(R"("gracePeriodSeconds":1)"));
}

TEST_F(EvictionTest, ADisruptionBudgetIsRespectedAndTriedAgain) {
  timing_.eviction_backoff = {5ms, 5ms};
  Intercept("/eviction", kube::ApiReply{429});
  Start();
  ASSERT_TRUE(Sees("/eviction", 2));
  EXPECT_THAT(api_.Requests("/events"), IsEmpty());
  api_.SetFault({});
  EXPECT_TRUE(Sees("/events"));
}

TEST_F(EvictionTest, TheEventSaysWhenItWasForInodes) {
  api_.Put(kReportsPath,
           ReportOf("n", {8}, R"(,"overruns":[{"uid":"uid-hog","disk":"a","inodes":"65000"}])"));
  Start();
  ASSERT_TRUE(Sees("/events"));
  EXPECT_THAT(api_.Requests("/events")[0],
              AllOf(HasSubstr("disk a ran out of inodes"), HasSubstr("holds 65000")));
}

TEST_F(EvictionTest, ABurstOfWarningsDoesNotCrowdOutItsEvent) {
  const std::string wanted = api_.Get(kReportsPath, {"n"}).value_or(kube::FakeObject{}).status;
  AddNode("n", {8});
  Start();
  Hang("/namespaces/noisy/events");
  for (std::size_t i = 0; i < kube::EventRecorder::kMaxQueued + 2; ++i) {
    Filter({.name = "p",
            .ns = "noisy",
            .uid = std::to_string(i),
            .annotations = {{"berth.dev/typo", ""}}},
           {"n"});
  }
  ASSERT_TRUE(Sees("/namespaces/noisy/events"));
  api_.Put(kReportsPath, {.name = "n", .status = wanted});
  EXPECT_TRUE(Sees("/namespaces/ns/events"));
}

TEST_F(EvictionTest, AStandbyAnswersTheSchedulerButActsOnlyOnceItLeads) {
  lease_ = LeaseOptions{.ns = "berth", .name = "lease", .identity = "me", .period = 2ms};
  api_.Put(kube::kNodesPath, TaintedNode("new"));
  api_.Put(kReportsPath, ReportOf("new", {1}));
  AddNode("grows", {1});
  const auto lease_reads = std::make_shared<std::atomic<int>>(0);
  api_.SetFault([lease_reads](const kube::ApiRequest& request) {
    EXPECT_EQ(request.method, "GET") << request.path;
    std::optional<absl::StatusOr<kube::ApiReply>> reply;
    if (request.path.ends_with("/leases/lease")) {
      ++*lease_reads;
      reply.emplace(kube::ApiReply{503});
    }
    return reply;
  });
  Start();
  ASSERT_FALSE(Fits(NumaPod("p", 2), "grows"));
  AddNode("grows", {2});
  ASSERT_TRUE(Eventually([&] { return Fits(NumaPod("probe", 2), "grows"); }));
  ASSERT_TRUE(Eventually([&, before = lease_reads->load()] { return *lease_reads > before + 10; }));
  EXPECT_EQ(Metric("berth_leader"), 0);

  Intercept("/leases", kube::ApiReply{200, R"({"metadata":{"resourceVersion":"1"},)"
                                           R"("spec":{"holderIdentity":"me"}})"});
  EXPECT_TRUE(Eventually([&] {
    return Metric("berth_leader") == 1 && Metric("berth_evictions_total") == 1 &&
           Metric("berth_wakeups_total") >= 1;
  })) << extender_->metrics().Render();
  EXPECT_TRUE(Eventually([&] {
    return testing::Value(api_.Requests("nodes/new"), testing::Contains(HasSubstr("/spec/taints")));
  }));
}

}  // namespace
}  // namespace berth::extender
