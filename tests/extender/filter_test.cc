#include <set>

#include "tests/extender/fixture.h"

namespace berth::extender {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::SizeIs;

std::string WrittenAt(kube::WallTime time) {
  return fmt::format(R"("managedFields":[{{"time":"{}","fieldsV1":{{"f:status":{{}}}}}}])",
                     kube::FormatTime(time));
}

TEST_F(ExtenderTest, ApprovesNothingBeforeItHasListed) {
  AddNode("n", {4});
  Intercept(kube::kPodsPath, kube::ApiReply{503});
  extender_ = std::make_unique<Extender>(api_, config_, timing_);
  const kube::FakeObject pod = Create(NumaPod("p", 1));
  EXPECT_THAT(Filter(pod, {"n"}).error, HasSubstr("not yet read"));
  EXPECT_THAT(Bind(pod, "n"), HasSubstr("not yet read"));
  EXPECT_EQ(Post("/preempt", R"({"Pod":{}})").code, 503);
  EXPECT_EQ(Post("/readyz", "").code, 503);
  api_.SetFault({});
  EXPECT_TRUE(Eventually([&] { return Fits(pod, "n"); }));
}

TEST_F(ExtenderTest, SpareCpusOnTwoNumaNodesDoNotAddUp) {
  AddNode("split", {3, 3});
  AddNode("whole", {4});
  Start();
  const Answer answer = Filter(NumaPod("p", 4), {"split", "whole", "unknown"});
  EXPECT_THAT(answer.passed, ElementsAre("whole"));
  EXPECT_THAT(answer.refused, ElementsAre(Pair("split", HasSubstr("no NUMA node with room for 4")),
                                          Pair("unknown", HasSubstr("no Berth report"))));
  EXPECT_TRUE(Fits({.name = "plain"}, "unknown"));
  EXPECT_FALSE(Fits(NumaPod("p", 4), "split"));
  EXPECT_EQ(Metric(R"(berth_refusals_total{reason="numa_full"})"), 1);
}

TEST_F(ExtenderTest, ScoresFollowTheStrategy) {
  AddNode("busy", {8});
  AddNode("idle", {8});
  AddNode("small", {1});
  for (const char* name : {"busy", "idle"}) {
    api_.Put(kube::kNodesPath,
             {.name = name, .uid = NodeNamed(name).uid, .status = R"("allocatable":{"cpu":"8"})"});
  }
  Create(On("busy", NumaPod("resident", 6)));
  for (const auto& [strategy, best] :
       {std::pair(Strategy::kSpread, "idle"), {Strategy::kPack, "busy"}}) {
    config_.policy.strategy = strategy;
    Start();
    const auto reply = JsonDocument::Parse(
        Post("/prioritize", ArgsOf(NumaPod("p", 2), {"busy", "idle", "small"})).body);
    ASSERT_EQ(reply.value().root().size(), 3);
    for (const Json entry : reply->root()) {
      EXPECT_EQ(entry["Score"].Text() == "10", entry["Host"].Text() == best);
    }
  }
}

TEST_F(ExtenderTest, CountsPodsThatItDidNotBindUntilTheyEnd) {
  AddNode("n", {4});
  Start();
  kube::FakeObject other = On("n", NumaPod("other", 3));
  other.annotations["berth.dev/placement"] = R"({"numaNodes":[77]})";
  Create(other);
  EXPECT_TRUE(Eventually([&] { return !Fits(NumaPod("p", 2), "n"); }));
  other.status = R"("phase":"Succeeded")";
  Create(other);
  EXPECT_TRUE(Eventually([&] { return Fits(NumaPod("p", 2), "n"); }));
}

TEST_F(ExtenderTest, OneOddObjectCostsOnlyItself) {
  AddNode("good", {4});
  AddNode("bad-report", {4});
  AddNode("bad-node", {4});
  api_.Put(kReportsPath, ReportOf("bad-report", {4}, R"(,"resources":{"cpu":{"physical":"x"}})"));
  api_.Put(kube::kNodesPath, {.name = "bad-node", .status = R"("allocatable":{"cpu":"1e99"})"});
  Create({.name = "odd",
          .uid = "odd",
          .node = "good",
          .spec = R"("containers":[7,{"resources":[]}])"});
  Start();
  EXPECT_THAT(Filter(NumaPod("p", 4), {"good", "bad-report", "bad-node"}).passed,
              ElementsAre("good"));
  EXPECT_THAT(Filter(NumaPod("p", 1, R"(,"memory":"1e30")"), {"good"}).refused,
              ElementsAre(Pair("good", HasSubstr("invalid request"))));
}

TEST_F(ExtenderTest, ANodeMadeAgainDoesNotInheritTheOldReport) {
  AddNode("n", {4});
  Start();
  api_.Delete(kube::kNodesPath, NodeNamed("n"));
  kube::FakeObject successor = NodeNamed("n");
  successor.uid = "new";
  api_.Put(kube::kNodesPath, successor);
  AddNode("marker", {1});
  ASSERT_TRUE(Eventually([&] { return Fits(NumaPod("p", 1), "marker"); }));
  EXPECT_FALSE(Fits(NumaPod("p", 1), "n"));
  kube::FakeObject report = ReportOf("n", {4});
  report.metadata = R"("ownerReferences":[{"kind":"Node","uid":"new"}])";
  api_.Put(kReportsPath, report);
  EXPECT_TRUE(Eventually([&] { return Fits(NumaPod("p", 1), "n"); }));
}

TEST_F(ExtenderTest, AReportsAgeGoesByTheApiServerAndNotByTheNode) {
  const kube::WallTime now = std::chrono::system_clock::now();
  const auto put = [&](const std::string& name, kube::WallTime observed, kube::WallTime written) {
    api_.Put(kube::kNodesPath, NodeNamed(name));
    kube::FakeObject report =
        ReportOf(name, {4}, fmt::format(R"(,"observedAt":"{}")", kube::FormatTime(observed)));
    report.metadata = WrittenAt(written);
    api_.Put(kReportsPath, report);
  };
  put("slow-clock", now - 24h, now);
  put("fast-clock-dead", now + 24h, now - 6min);
  Start();
  const Answer answer = Filter(NumaPod("p", 1), {"slow-clock", "fast-clock-dead"});
  EXPECT_THAT(answer.refused, ElementsAre(Pair("fast-clock-dead", HasSubstr("stale"))));
  EXPECT_GE(Metric(R"(berth_report_age_seconds{node="fast-clock-dead"})"), 360);
  EXPECT_TRUE(Fits(WithPriority(1'000'000, NumaPod("database", 1)), "fast-clock-dead"));
  put("fast-clock-dead", now + 25h, now);
  EXPECT_TRUE(Eventually([&] { return Fits(NumaPod("p", 1), "fast-clock-dead"); }));
}

TEST_F(ExtenderTest, AReportGoesStaleWithNoEventAtAll) {
  config_.stale_after = 100ms;
  AddNode("n", {4});
  Start();
  EXPECT_TRUE(Eventually([&] { return !Fits(NumaPod("p", 1), "n"); }));
}

TEST_F(ExtenderTest, PreemptReplacesVictimsThatWouldNotHelp) {
  api_.Put(
      kube::kNodesPath,
      {.name = "n", .uid = "uid-n", .status = R"("allocatable":{"cpu":"8","berth.dev/numa":"9"})"});
  api_.Put(kReportsPath, ReportOf("n", {4, 4}));
  for (const int i : {0, 1, 2, 3}) {
    kube::FakeObject pod = WithPriority(i == 3 ? 5 : 0, On("n", NumaPod(std::to_string(i), 2)));
    pod.annotations["berth.dev/placement"] = fmt::format(R"({{"numaNodes":[{}]}})", i / 2);
    Create(pod);
  }
  const kube::FakeObject pod = Create(WithPriority(10, NumaPod("p", 4)));
  Start();
  const std::string proposal = R"({"n":{"Pods":[{"UID":"uid-0"},{"UID":"uid-2"}]}})";
  EXPECT_EQ(
      Post("/preempt",
           fmt::format(R"({{"Pod":{},"NodeNameToMetaVictims":{}}})", pod.ToJson(), proposal))
          .body,
      R"({"NodeNameToMetaVictims":{"n":{"Pods":[{"UID":"uid-0"},{"UID":"uid-1"}],"NumPDBViolations":0}}})");
  EXPECT_TRUE(
      Eventually([&] { return Metric(R"(berth_preemption_victims_total{by="scheduler"})") == 2; }));
}

TEST_F(ExtenderTest, AVictimThatTheNodePlacedGivesUpItsSlotAndItsSpace) {
  const std::string disk = R"(,"berth.dev/disk":"1","berth.dev/disk-space":"1Gi")";
  api_.Put(kube::kNodesPath, NodeNamed("n"));
  api_.Put(kReportsPath,
           {.name = "n",
            .status =
                R"("numaNodes":[{"id":0,"resources":{"cpu":{"physical":"4"}}}],)"
                R"("disks":[{"id":"a","holds":{"uid-victim":"1Gi"},"resources":{)"
                R"("berth.dev/disk":{"physical":"1"},"berth.dev/disk-space":{"physical":"1Gi"}}}],)"
                R"("placements":{"uid-victim":{"numaNodes":[0],"disks":["a"]}})"});
  Create(On("n", NumaPod("victim", 1, disk)));
  Start();
  const kube::FakeObject pod = WithPriority(1, NumaPod("p", 1, disk));
  EXPECT_FALSE(Fits(pod, "n"));
  const std::string victims = R"({"n":{"Pods":[{"UID":"uid-victim"}]}})";
  EXPECT_THAT(Post("/preempt",
                   fmt::format(R"({{"Pod":{},"NodeNameToMetaVictims":{}}})", pod.ToJson(), victims))
                  .body,
              HasSubstr("uid-victim"));
}

TEST_F(ExtenderTest, ANomineesRoomIsHeldAgainstPodsOfNoHigherPriority) {
  AddNode("n", {4});
  kube::FakeObject nominee = WithPriority(10, NumaPod("nominee", 4));
  nominee.status = R"("nominatedNodeName":"n")";
  Create(nominee);
  Start();
  const kube::FakeObject equal = Create(WithPriority(10, NumaPod("equal", 4)));
  EXPECT_TRUE(Fits(nominee, "n"));
  EXPECT_FALSE(Fits(equal, "n"));
  EXPECT_THAT(Bind(equal, "n"), HasSubstr("no longer fits"));
  EXPECT_TRUE(Fits(WithPriority(11, NumaPod("higher", 4)), "n"));
  api_.Delete(kube::kPodsPath, nominee);
  EXPECT_TRUE(Eventually([&] { return Fits(equal, "n"); }));
}

TEST_F(ExtenderTest, APodIsWarnedOnceHoweverOftenItIsTried) {
  AddNode("n", {4});
  Start();
  const auto misspelt = [](const std::string& name) {
    kube::FakeObject pod = NumaPod(name, 8);
    pod.annotations["berth.dev/numa-polcy"] = "preferred";
    return pod;
  };
  kube::FakeObject pod = misspelt("p");
  for (int attempt = 0; attempt < 3; ++attempt) {
    EXPECT_FALSE(Fits(pod, "n"));
    // The recorder drops an Event that it has just written, which would hide a second warning.
    pod.name += "p";
  }
  Filter(misspelt("last"), {"n"});
  ASSERT_TRUE(Sees("/events", 2));
  EXPECT_THAT(api_.Requests("/events"),
              ElementsAre(testing::AllOf(HasSubstr("uid-p"), HasSubstr("numa-polcy"),
                                         HasSubstr(R"("type":"Warning")")),
                          HasSubstr("uid-last")));
}

TEST_F(ExtenderTest, APodThatPosesAsAnothersMirrorLeavesThatPodCharged) {
  AddNode("n", {4});
  AddNode("marker", {1});
  const kube::FakeObject marker = Create(On("marker", NumaPod("marker", 1)));
  Create(On("n", NumaPod("victim", 3)));
  Start();
  kube::FakeObject impostor = On("n", NumaPod("impostor", 0));
  impostor.annotations = {{"kubernetes.io/config.mirror", "uid-victim"},
                          {"kubernetes.io/config.hash", "uid-victim"}};
  api_.Delete(kube::kPodsPath, Create(impostor));
  api_.Delete(kube::kPodsPath, marker);
  ASSERT_TRUE(Eventually([&] { return Fits(NumaPod("p", 1), "marker"); }));
  EXPECT_FALSE(Fits(NumaPod("p", 2), "n"));
}

TEST_F(ExtenderTest, HealthFailsWhenTheCachesLoopIsStuckAndNotWhenTheApiServerIs) {
  // The cache reads the clock under its lock, so a clock that blocks there keeps the lock held.
  const auto stuck = std::make_shared<std::atomic<bool>>(false);
  const auto blocked = std::make_shared<std::atomic<int>>(0);
  timing_.now = [=, now = clock_.source(), tester = std::this_thread::get_id()] {
    const Clock::time_point time = now();
    if (*stuck && std::this_thread::get_id() != tester) {
      ++*blocked;
      stuck->wait(true);
    }
    return time;
  };
  Hang("/");
  extender_ = std::make_unique<Extender>(api_, config_, timing_);
  clock_.Advance(2min);
  EXPECT_TRUE(Eventually([&] { return Post("/healthz", "").code == 200; }));
  *stuck = true;
  EXPECT_TRUE(Eventually([&] { return *blocked > 0; }));
  clock_.Advance(2min);
  EXPECT_EQ(Post("/healthz", "").code, 503);
  *stuck = false;
  stuck->notify_all();
  EXPECT_TRUE(Eventually([&] { return Post("/healthz", "").code == 200; }));
}

class ShortlistTest : public ExtenderTest {
 protected:
  // Zone z0's nodes are the largest, so it would fill any list by score alone.
  ShortlistTest() {
    config_.policy.shortlist = 6;
    for (int i = 0; i < 120; ++i) {
      kube::FakeObject node = NodeNamed(fmt::format("z{}-{}", i / 40, i));
      node.metadata = fmt::format(R"("labels":{{"topology.kubernetes.io/zone":"z{}"}})", i / 40);
      node.status = fmt::format(R"("allocatable":{{"cpu":"{}"}})", i < 40 ? 16 : 2);
      api_.Put(kube::kNodesPath, node);
      api_.Put(kReportsPath, ReportOf(node.name, {i == 17 ? 16 : i < 40 ? 8 : 2}));
      names_.push_back(node.name);
    }
  }
  Names names_;
};

TEST_F(ShortlistTest, IsShortAndMixedAcrossZones) {
  Start();
  std::multiset<std::string> zones;
  for (const std::string& name : Filter(NumaPod("p", 1), names_).passed)
    zones.insert(name.substr(0, 2));
  EXPECT_THAT(zones, ElementsAre("z0", "z0", "z1", "z1", "z2", "z2"));
}

TEST_F(ShortlistTest, OffersANodeWithNoSoftTaintThoughItScoresWorst) {
  names_.resize(40);
  for (const std::string& name : names_) {
    api_.Put(kube::kNodesPath,
             WithSpec(NodeNamed(name), R"("taints":[{"effect":"PreferNoSchedule"}])"));
  }
  names_.emplace_back("z1-40");
  Start();
  for (int attempt = 0; attempt < 5; ++attempt) {
    EXPECT_THAT(Filter(NumaPod("p", 1), names_).passed, testing::Contains("z1-40"));
  }
}

TEST_F(ShortlistTest, FindsTheOnlyNodeThatFitsAndExplainsEachWhenNoneDoes) {
  Start();
  for (int attempt = 0; attempt < 5; ++attempt) {
    EXPECT_THAT(Filter(NumaPod("small", 1), names_).passed, SizeIs(6));
    EXPECT_THAT(Filter(NumaPod("large", 12), names_).passed, ElementsAre("z0-17"));
  }
  const Answer none = Filter(NumaPod("huge", 17), names_);
  EXPECT_THAT(none.passed, IsEmpty());
  EXPECT_THAT(none.refused, SizeIs(120));
}

TEST_F(ShortlistTest, IsOffForAPodWithWishesAndAtZero) {
  Start();
  for (
      const char* wish :
      {R"("topologySpreadConstraints":[{"whenUnsatisfiable":"ScheduleAnyway"}])",
       R"("affinity":{"nodeAffinity":{"preferredDuringSchedulingIgnoredDuringExecution":[{}]}})"}) {
    EXPECT_THAT(Filter(WithSpec(NumaPod("p", 1), wish), names_).passed, SizeIs(120));
  }
  config_.policy.shortlist = 0;
  Start();
  EXPECT_THAT(Filter(NumaPod("p", 1), names_).passed, SizeIs(120));
}

TEST_F(ExtenderTest, APodThatPassedFilterSteersTheNextPodAwayButNeverRefusesIt) {
  config_.policy.shortlist = 50;
  AddNode("tight", {4});
  AddNode("roomy", {8});
  Start();
  const Names both = {"tight", "roomy"};
  // A pod contests room for a second, which a stalled machine may miss.
  EXPECT_TRUE(Eventually([&] {
    Filter(NumaPod("second", 99), both);
    Filter(NumaPod("first", 4), both);
    return Filter(NumaPod("second", 4), both).passed == Names{"roomy"};
  }));
  EXPECT_TRUE(Fits(NumaPod("third", 4), "tight"));
}

TEST_F(ExtenderTest, APodThatAVolumeWillTieToItsNodeTakesNoRoomThatIsContested) {
  config_.policy.shortlist = 50;
  AddNode("a", {4});
  AddNode("b", {4});
  Start();
  const auto database = [this](const std::string& name) {
    api_.Put("/api/v1/persistentvolumeclaims", {.name = name + "-data", .ns = "ns"});
    return Create(WithSpec(NumaPod(name, 4), R"("volumes":[{"name":"data","ephemeral":{}}])"));
  };
  const kube::FakeObject first = database("first");
  const kube::FakeObject second = database("second");
  EXPECT_THAT(Filter(first, {"a", "b"}).passed, SizeIs(2));
  EXPECT_THAT(Filter(second, {"a", "b"}).error, HasSubstr("where other pods go"));
  EXPECT_EQ(Bind(first, "a"), "");
  EXPECT_THAT(Filter(second, {"a", "b"}).passed, ElementsAre("b"));
}

TEST_F(ExtenderTest, ABurstOfSuchPodsIsOfferedNoMoreThanThereIsRoomFor) {
  AddNode("n", {20});
  Start();
  int offered = 0;
  for (int i = 0; i < 30; ++i) {
    offered += Fits(
        WithSpec(NumaPod(std::to_string(i), 1), R"("volumes":[{"name":"v","ephemeral":{}}])"), "n");
  }
  EXPECT_EQ(offered, 20);
}

TEST_F(ShortlistTest, PodsThatAwaitVolumesGetListsOfTheirOwn) {
  Start();
  std::set<std::string> offered;
  for (const char* name : {"first", "second", "third"}) {
    const kube::FakeObject pod =
        WithSpec(NumaPod(name, 8), R"("volumes":[{"name":"v","ephemeral":{}}])");
    const Names passed = Filter(pod, names_).passed;
    EXPECT_THAT(passed, SizeIs(6));
    offered.insert(passed.begin(), passed.end());
  }
  EXPECT_GE(offered.size(), 16);  // One node has room for two.
}

}  // namespace
}  // namespace berth::extender
