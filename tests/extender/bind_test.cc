#include <latch>

#include "absl/cleanup/cleanup.h"
#include "tests/extender/fixture.h"
#include "tests/support/footprint.h"
#include "tests/support/temp_folder.h"

namespace berth::extender {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// One node with room for one of two pods.
class BindTest : public ExtenderTest {
 protected:
  BindTest() { AddNode("n", {4}); }
  std::string PlacementOf(const kube::FakeObject& pod) {
    return Stored(pod).annotations["berth.dev/placement"];
  }

  const kube::FakeObject first_ = Create(NumaPod("first", 4));
  const kube::FakeObject second_ = Create(NumaPod("second", 4));
  const absl::Status timed_out_ = absl::UnknownError("timed out");
};

TEST_F(BindTest, ReservesBeforeTheWatchShowsItAndCanBeRepeated) {
  Start();
  api_.SilenceWatches();
  EXPECT_EQ(Bind(first_, "n"), "");
  EXPECT_EQ(PlacementOf(first_), R"({"numaNodes":[0],"disks":[]})");
  EXPECT_FALSE(Fits(second_, "n"));
  EXPECT_THAT(Bind(second_, "n"), HasSubstr("no longer fits"));
  EXPECT_EQ(Bind(first_, "n"), "");
  EXPECT_EQ(api_.Requests("/binding").size(), 1);
  EXPECT_EQ(Metric(R"(berth_binds_total{outcome="refused"})"), 1);
}

TEST_F(BindTest, FiftyPodsRacingForRoomForTenGiveTenBindings) {
  AddNode("wide", {20, 20});
  Start();
  std::atomic<int> bound = 0;
  std::vector<std::jthread> racers(50);
  std::latch start(std::ssize(racers));
  for (int i = 0; i < std::ssize(racers); ++i) {
    racers[i] = std::jthread([&, pod = Create(NumaPod(std::to_string(i), 4))] {
      start.arrive_and_wait();
      Filter(pod, {"wide"});
      bound += Bind(pod, "wide").empty();
    });
  }
  racers.clear();
  EXPECT_EQ(bound, 10);
  std::map<std::string, int> placements;
  for (int i = 0; i < 50; ++i) ++placements[PlacementOf(NumaPod(std::to_string(i), 4))];
  EXPECT_EQ(placements[R"({"numaNodes":[0],"disks":[]})"], 5);
  EXPECT_EQ(placements[R"({"numaNodes":[1],"disks":[]})"], 5);
}

TEST_F(BindTest, TheLockIsNotHeldAcrossTheNetwork) {
  Start();
  api_.SetFault([&](const kube::ApiRequest& request) {
    if (request.method == "POST") {
      EXPECT_FALSE(Fits(second_, "n"));
    }
    return std::nullopt;
  });
  EXPECT_EQ(Bind(first_, "n"), "");
}

TEST_F(BindTest, AFailureThatIsCertainFreesTheRoomAtOnce) {
  Start();
  for (const absl::StatusOr<kube::ApiReply>& reply :
       {absl::StatusOr<kube::ApiReply>(kube::ApiReply{429}),
        absl::StatusOr<kube::ApiReply>(kube::ApiReply{403}),
        absl::StatusOr<kube::ApiReply>(absl::UnavailableError("cannot connect"))}) {
    Intercept("/binding", reply);
    EXPECT_THAT(Bind(first_, "n"), Not(IsEmpty()));
    EXPECT_TRUE(Fits(second_, "n"));
  }
}

TEST_F(BindTest, ATimeoutKeepsTheRoomAndTheNodeUntilTheOutcomeIsKnown) {
  AddNode("other", {4});
  Start();
  api_.SilenceWatches();
  Intercept("/binding", timed_out_, /*lands=*/true);
  EXPECT_THAT(Bind(first_, "n"), HasSubstr("timed out"));
  Intercept("/binding", kube::ApiReply{429});
  EXPECT_THAT(Bind(first_, "n"), HasSubstr("429"));
  api_.SetFault({});

  EXPECT_FALSE(Fits(second_, "n"));
  EXPECT_EQ(Filter(first_, {"other", "n"}).passed, Names{"n"});
  EXPECT_THAT(Filter(first_, {"other"}).error, HasSubstr("whether the pod was bound to n"));
  EXPECT_THAT(Bind(first_, "other"), HasSubstr("not settled"));
  EXPECT_EQ(Bind(first_, "n"), "");
}

TEST_F(BindTest, ATimeoutThatNeverLandedFreesTheRoomInTheEnd) {
  timing_.bind.overdue = 5ms;
  Start();
  Intercept("/binding", timed_out_);
  EXPECT_THAT(Bind(first_, "n"), HasSubstr("timed out"));
  EXPECT_TRUE(Eventually([&] { return Fits(second_, "n"); }));
}

TEST_F(BindTest, AnOverdueEventReplacesASilentWatch) {
  timing_.bind.overdue = 5ms;
  Start();
  api_.SilenceWatches();
  Intercept("/binding", timed_out_, /*lands=*/true);
  Bind(first_, "n");
  EXPECT_TRUE(Eventually([&] { return api_.Requests("Failed&watch").size() > 1; }));
  EXPECT_FALSE(Fits(second_, "n"));
  api_.Delete(kube::kPodsPath, first_);
  EXPECT_TRUE(Eventually([&] { return Fits(second_, "n"); }));
}

TEST_F(BindTest, APodThatCannotBeReadDoesNotKeepOtherReservationsUnsettled) {
  timing_.bind.overdue = 5ms;
  AddNode("other", {4});
  Start();
  ASSERT_TRUE(Fits(first_, "n"));
  api_.SetFault([&](const kube::ApiRequest& request) {
    std::optional<absl::StatusOr<kube::ApiReply>> reply;
    if (request.path.ends_with("/pods/first")) reply.emplace(kube::ApiReply{403});
    if (request.method == "POST") reply.emplace(absl::UnknownError("timed out"));
    return reply;
  });
  EXPECT_THAT(Bind(first_, "n"), HasSubstr("timed out"));
  EXPECT_THAT(Bind(second_, "other"), HasSubstr("timed out"));
  EXPECT_TRUE(Eventually([&] { return Fits(NumaPod("third", 4), "other"); }));
  EXPECT_FALSE(Fits(NumaPod("third", 4), "n"));
}

TEST_F(BindTest, AStoppingPluginGetsNoPodThatNeedsItNotEvenOneWhoseBindIsRepeated) {
  AddNode("n", {4, 4});
  Start();
  ASSERT_TRUE(Fits(second_, "n"));
  Intercept("/binding", timed_out_);
  ASSERT_THAT(Bind(first_, "n"), HasSubstr("timed out"));
  api_.SetFault({});
  api_.Put(kReportsPath, ReportOf("n", {4, 4}, R"(,"pluginStopping":true)"));
  ASSERT_TRUE(Eventually([&] { return !Fits(NumaPod("probe", 1), "n"); }));

  EXPECT_THAT(Filter(NumaPod("probe", 1), {"n"}).refused["n"], HasSubstr("stopping"));
  EXPECT_THAT(Bind(second_, "n"), HasSubstr("stopping"));
  EXPECT_THAT(Bind(first_, "n"), HasSubstr("stopping"));
  EXPECT_EQ(api_.Requests("/binding").size(), 1);
  EXPECT_EQ(Bind(Create({.name = "plain", .ns = "ns", .uid = "plain"}), "n"), "");
}

TEST_F(BindTest, NoBindIsRepeatedToANodeWhoseExclusiveCoresHaveNoPlugin) {
  AddNode("n", {4, 4});
  Start();
  const kube::FakeObject plain = Create({.name = "plain", .ns = "ns", .uid = "plain"});
  Intercept("/binding", timed_out_);
  ASSERT_THAT(Bind(plain, "n"), HasSubstr("timed out"));
  api_.SetFault({});
  api_.Put(kReportsPath,
           ReportOf("n", {4, 4}, R"(,"pluginStopping":true,"exclusive":{"a":{"cpus":"3"}})"));
  ASSERT_TRUE(Eventually([&] { return !Fits(NumaPod("probe", 1), "n"); }));
  EXPECT_THAT(Bind(plain, "n"), HasSubstr("stopping"));
}

TEST_F(BindTest, ABindingMustBeSentWithinOneStepOfItsCheck) {
  Start();
  std::optional<Clock::time_point> send_by;
  api_.SetFault([&](const kube::ApiRequest& request) {
    if (request.method == "POST") send_by = request.send_by;
    return std::nullopt;
  });
  EXPECT_EQ(Bind(first_, "n"), "");
  ASSERT_TRUE(send_by.has_value());
  EXPECT_LE(send_by, Clock::now() + timing_.bind.step_timeout);
}

TEST_F(BindTest, APodMadeAgainUnderTheSameNameIsAnotherPod) {
  Start();
  ASSERT_TRUE(Fits(first_, "n"));
  api_.SilenceWatches();
  api_.Delete(kube::kPodsPath, first_);
  kube::FakeObject successor = first_;
  successor.uid = "successor";
  Create(successor);
  EXPECT_THAT(Bind(first_, "n"), HasSubstr("409"));
  EXPECT_THAT(Bind(first_, "n"), HasSubstr("another has its name"));
  EXPECT_EQ(Stored(successor).node, "");
  EXPECT_EQ(Bind(successor, "n"), "");
}

TEST_F(BindTest, AStandbyCountsTheOldLeadersBindsThatItsWatchHasNotShown) {
  timing_.bind.pause = 0s;
  AddNode("other", {4});
  Start();
  EXPECT_EQ(Bind(Create(NumaPod("earlier", 1)), "other"), "");
  api_.SilenceWatches();
  Create(On("n", first_));
  ASSERT_TRUE(Fits(second_, "n"));
  EXPECT_THAT(Bind(second_, "n"), HasSubstr("no longer fits"));
  EXPECT_EQ(Bind(first_, "n"), "");
}

TEST_F(BindTest, ACacheThatHasCaughtUpAsksNothingMore) {
  Start();
  for (const char* name : {"a", "b", "c"}) {
    const kube::FakeObject pod = Create(NumaPod(name, 1));
    ASSERT_TRUE(Fits(pod, "n"));
    EXPECT_EQ(Bind(pod, "n"), "");
  }
  EXPECT_EQ(api_.Requests("pods?limit=1").size(), 1);
  EXPECT_THAT(api_.Requests("GET /api/v1/namespaces"), IsEmpty());
}

TEST_F(BindTest, NothingIsBoundWhileTheWatchIsDownAndWhatWentMeanwhileIsForgotten) {
  timing_.bind.step_timeout = 100ms;
  Create(On("n", first_));
  AddNode("other", {4});
  Start();
  Intercept("/api/v1/pods?fieldSelector=status", kube::ApiReply{503});
  const auto attempts = [&] { return api_.Requests("Failed&limit").size(); };
  api_.Compact();
  ASSERT_TRUE(Eventually([&] { return attempts() > 1; }));
  api_.Delete(kube::kPodsPath, first_);
  EXPECT_THAT(Bind(second_, "other"), HasSubstr("cannot watch"));
  api_.SetFault({});
  EXPECT_TRUE(Eventually([&] { return Bind(second_, "n").empty(); }));
}

TEST_F(BindTest, ChargesTheDiskOfAClaimThatWasBoundAMomentAgo) {
  constexpr const char* kClaims = "/api/v1/persistentvolumeclaims";
  api_.Put(kReportsPath, ReportOf("n", {4}, R"(,"volumes":{"small":"a","large":"b"})"));
  for (const auto& [name, size] : {std::pair("small", "1Gi"), {"large", "2Gi"}}) {
    api_.Put(
        "/api/v1/persistentvolumes",
        {.name = name,
         .spec = fmt::format(R"("local":{{"path":"/x"}},"capacity":{{"storage":"{}"}})", size)});
  }
  api_.Put(kClaims, {.name = "claim", .ns = "ns"});
  kube::FakeObject pod =
      WithSpec(NumaPod("database", 1, R"(,"berth.dev/disk-iops":"600")"),
               R"("volumes":[{"name":"data","persistentVolumeClaim":{"claimName":"claim"}}])");
  pod.annotations["berth.dev/volumes"] = "data";
  Create(pod);
  Start();
  EXPECT_TRUE(Fits(pod, "n"));
  api_.SilenceWatches();
  api_.Put(kClaims, {.name = "claim", .ns = "ns", .spec = R"("volumeName":"large")"});
  EXPECT_EQ(Bind(pod, "n"), "");
  EXPECT_THAT(PlacementOf(pod), HasSubstr(R"("volumeDisks":["b"])"));
}

TEST_F(BindTest, APodThatOnlyPrefersAPinIsToldWhenItHasNone) {
  kube::FakeObject pod = NumaPod("large", 6);
  pod.annotations["berth.dev/numa-policy"] = "preferred";
  Start();
  EXPECT_EQ(Bind(Create(pod), "n"), "");
  ASSERT_TRUE(Eventually([&] { return !api_.Requests("/events").empty(); }));
  EXPECT_THAT(api_.Requests("/events")[0], HasSubstr("RunsUnpinned"));
}

#ifdef NDEBUG
constexpr int kLifetimes = 100'000;
#else
constexpr int kLifetimes = 3'000;
#endif

// Every pod has a demand of its own, and nodes come and go. One pod in ten is only ever refused,
// and one in ten is passed but never bound.
TEST_F(BindTest, MemoryAndDescriptorsStayFlatOverManyLifetimes) {
  constexpr int kBatch = 100;
  const TempFolder folder;
  const kube::FakeApiServer server(api_, folder.path());
  const auto https = kube::ConnectToCluster(server.kubeconfig()).value();
  extender_ = std::make_unique<Extender>(*https, config_, timing_);
  const absl::Cleanup stop_first = [this] { extender_.reset(); };
  std::size_t settled_heap = 0;
  std::ptrdiff_t settled_descriptors = 0;
  for (int batch = 0; batch < kLifetimes / kBatch; ++batch) {
    const std::string node = fmt::format("node-{:06}", batch);
    AddNode(node, {1000});
    ASSERT_TRUE(Eventually([&] { return Fits(NumaPod("probe", 1), node); }));
    for (int i = batch * kBatch; i < (batch + 1) * kBatch; ++i) {
      const kube::FakeObject pod =
          Create(NumaPod(fmt::format("pod-{:06}", i), i % 10 == 0 ? 2000 : 1,
                         fmt::format(R"(,"ephemeral-storage":"{}")", 1'000'000 + i)));
      ASSERT_EQ(Fits(pod, node), i % 10 != 0);
      if (i % 10 > 1) {
        ASSERT_EQ(Bind(pod, node), "");
      }
      api_.Delete(kube::kPodsPath, pod);
    }
    ASSERT_TRUE(Eventually([&] { return Fits(NumaPod("probe", 1000), node); }));
    api_.Delete(kube::kNodesPath, NodeNamed(node));
    api_.Delete(kReportsPath, {node});
    // By now the fake's own history is full.
    if (batch != 16) continue;
    settled_heap = HeapInUse();
    settled_descriptors = OpenDescriptors();
  }
  // On a busy machine the client's pool grows, by a connection for each thread that wakes, steers
  // or checks pods. Both ends of each are in this process, with their TLS state.
  const std::ptrdiff_t added = std::max<std::ptrdiff_t>(OpenDescriptors() - settled_descriptors, 0);
  EXPECT_LE(added, std::ptrdiff_t{WorkQueue::kThreads} * 3 * 2);
  EXPECT_LT(HeapInUse(), settled_heap + (1 << 20) + added * (128 << 10));
  EXPECT_EQ(Metric("berth_waiting_pods"), 0);
}

}  // namespace
}  // namespace berth::extender
