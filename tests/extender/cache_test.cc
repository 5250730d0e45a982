// The cache on its own, with a clock that the tests advance: a pod's states, and what expires when.
#include "extender/cache/cache.h"

#include "tests/extender/fixture.h"

namespace berth::extender {
namespace {

using namespace std::chrono_literals;

// One node with 4 CPUs, and one pod that wants 3 of them.
class CacheScene {
 public:
  CacheScene() {
    cache.PutNode(kube::DecodeNode(Parsed(NodeNamed("n")).root()).value());
    SetCpus(4);
    cache.WakePods();
    clock.Advance(1s);
  }

  static JsonDocument Parsed(const kube::FakeObject& object) {
    return JsonDocument::Parse(object.ToJson()).value();
  }
  static kube::Pod Decoded(const kube::FakeObject& pod) {
    return kube::DecodePod(Parsed(pod).root());
  }
  static Config NeverStale() {
    Config config;
    config.stale_after = 1000h;
    return config;
  }
  void SetCpus(int cpus, const std::string& more = "") {
    cache.PutReport(kube::DecodeNodeBerth(Parsed(ReportOf("n", {cpus}, more)).root()).value(), {});
  }
  bool Filter(const kube::Pod& which) { return !cache.Filter(which, {}, nodes)->passed.empty(); }
  bool HasRoomFor(const kube::Pod& which) { return !cache.Rate(which, nodes)[0].refusal; }
  void Wait(Clock::duration time) {
    clock.Advance(time);
    cache.Expire();
  }

  FakeClock clock;
  Cache cache{NeverStale(), clock.source()};
  kube::Pod pod = Decoded(NumaPod("p", 3));
  const std::vector<std::string_view> nodes = {"n"};
};

using Step = std::function<void(CacheScene&)>;

Step After(Clock::duration time) {
  return [time](CacheScene& scene) { scene.Wait(time); };
}
// The watch shows the pod after `change`.
Step Shown(void (*change)(kube::Pod&)) {
  return [change](CacheScene& scene) {
    change(scene.pod);
    scene.cache.PutPod(scene.pod);
  };
}
Step Answered(const absl::Status& answer) {
  return [answer](CacheScene& scene) { scene.cache.FinishBinding(scene.pod.uid, answer); };
}
// The reservation checker reads the pod, and finds it on `node`.
Step ReadOn(const std::optional<std::string>& node) {
  return [node](CacheScene& scene) {
    scene.Wait(6s);
    const auto asked = scene.cache.FindOverdueReservation(scene.pod.uid, 5s);
    if (!asked) FAIL() << "the reservation is not overdue";
    scene.cache.Recheck(*asked, node);
  };
}

TEST(PodStates, FollowTheDiagram) {
  const Step pass = [](CacheScene& s) { EXPECT_TRUE(s.Filter(s.pod)); };
  const Step refuse = [](CacheScene& s) {
    s.SetCpus(1);
    EXPECT_FALSE(s.Filter(s.pod));
    s.SetCpus(4);
  };
  const Step wake = [](CacheScene& s) { EXPECT_EQ(s.cache.WakePods(), Names{"n"}); };
  const Step adopt = [](CacheScene& s) { s.cache.AdoptWaitingPod(s.pod); };
  const Step reserve = [](CacheScene& s) {
    EXPECT_TRUE(s.cache.Reserve(s.cache.ToPendingPod(s.pod), "n", {}, {}).ok());
  };
  const Step lose_room = [](CacheScene& s) {
    s.SetCpus(1);
    EXPECT_FALSE(s.cache.Reserve(s.cache.ToPendingPod(s.pod), "n", {}, {}).ok());
    s.SetCpus(4);
  };
  const Step abandon = [](CacheScene& s) { s.cache.AbandonBind(s.pod.uid); };
  const Step remove = [](CacheScene& s) { s.cache.RemovePod(s.pod); };
  const Step unlisted = [](CacheScene& s) {
    s.cache.BeginPodList();
    s.cache.EndPodList();
  };
  const Step nominate = Shown([](kube::Pod& pod) { pod.nominated_node = "n"; });
  const Step withdraw = Shown([](kube::Pod& pod) { pod.nominated_node = ""; });
  const Step bound = Shown([](kube::Pod& pod) { pod.node = "n"; });
  const Step bound_elsewhere = Shown([](kube::Pod& pod) { pod.node = "other"; });
  const Step ended = Shown([](kube::Pod& pod) { pod.phase = kube::Pod::Phase::kEnded; });
  const Step deleting = Shown([](kube::Pod& pod) { pod.deleting = true; });
  const Step invalid = Shown([](kube::Pod& pod) { pod.demand.problem = "wrong"; });
  const Step accepted = Answered(absl::OkStatus());
  const Step denied = Answered(absl::PermissionDeniedError("403"));
  const Step timed_out = Answered(absl::UnknownError("timed out"));

  using enum PodState;
  const struct {
    const char* name;
    std::vector<Step> steps;
    PodState state;
    bool takes_room = false;
  } cases[] = {
      {"Refused", {refuse}, kWaiting},
      {"Adopted", {adopt}, kWaiting},
      {"WaitsTenMinutes", {refuse, After(10min)}, kWaiting},
      {"WaitsNoLonger", {refuse, After(10min + 1s)}, kQueued},
      {"EachRefusalRenewsTheWait", {refuse, After(6min), refuse, After(6min)}, kWaiting},
      {"Woken", {refuse, wake}, kWoken},
      {"WokenAndRefusedAgain", {refuse, wake, refuse}, kWaiting},
      {"WokenAndPassed", {refuse, wake, pass}, kPassedFilter},
      {"WokenAndNeverTried", {refuse, wake, After(11min)}, kQueued},
      {"WaitingAndDeleted", {refuse, remove}, kQueued},

      {"Passed", {pass}, kPassedFilter},
      {"PassedThenRefused", {pass, refuse}, kWaiting},
      {"PassedIsNotAdopted", {pass, adopt}, kPassedFilter},
      {"PassedAndBindNeverCame", {pass, After(11min)}, kQueued},
      {"PassedAndBindGaveUp", {pass, abandon}, kQueued},
      {"PassedAndTheRoomWent", {pass, lose_room}, kQueued},

      {"Reserved", {pass, reserve}, kReserved, true},
      {"ReservedWithoutFilter", {reserve}, kReserved, true},
      {"ReservedOutlastsTimeAndLists", {reserve, accepted, After(2h), unlisted}, kReserved, true},
      {"ReservedIgnoresFilterAndNomination", {reserve, pass, nominate, withdraw}, kReserved, true},
      {"BindingDenied", {reserve, denied}, kQueued},
      {"BindingTimedOut", {reserve, timed_out}, kReserved, true},
      {"DeniedAfterATimeout", {reserve, timed_out, reserve, denied}, kReserved, true},
      {"ReadUnboundOnce", {reserve, timed_out, ReadOn("")}, kReserved, true},
      {"ReadUnboundTwice", {reserve, timed_out, ReadOn(""), ReadOn("")}, kQueued},
      {"ReadBound", {reserve, timed_out, ReadOn("n"), ReadOn("n")}, kReserved, true},
      {"ReadElsewhere", {reserve, timed_out, ReadOn("other")}, kQueued},
      {"ReadGone", {reserve, accepted, ReadOn(std::nullopt)}, kQueued},
      {"ReservedAndDeleted", {reserve, remove}, kQueued},

      // A bound pod has no record, so its state reads as Queued.
      {"Bound", {pass, reserve, accepted, bound}, kQueued, true},
      {"BoundBeforeTheAnswer", {reserve, bound, denied}, kQueued, true},
      {"BoundElsewhere", {reserve, timed_out, bound_elsewhere}, kQueued},
      {"BoundBySomeoneElse", {refuse, bound}, kQueued, true},
      {"BoundAndEnded", {bound, ended}, kQueued},
      {"BoundAndUnlisted", {bound, unlisted}, kQueued},

      {"Nominated", {nominate, After(2h)}, kNominated, true},
      {"NominationWithdrawn", {nominate, withdraw}, kQueued},
      {"NominatedAndUnlisted", {nominate, unlisted}, kQueued},
      {"NominatedAndDeleting", {nominate, deleting}, kQueued},
      {"NominatedAndInvalid", {nominate, invalid}, kQueued},
      {"NominatedAndRefused", {nominate, refuse}, kWaiting, true},
      {"NominatedOutlastsTheWait", {nominate, refuse, After(11min)}, kNominated, true},
      {"NominatedAndBindGaveUp", {nominate, pass, abandon}, kNominated, true},
      {"ReservingEndsTheNomination", {nominate, reserve, denied}, kQueued},
  };
  for (const auto& row : cases) {
    SCOPED_TRACE(row.name);
    CacheScene scene;
    for (const Step& step : row.steps) step(scene);
    EXPECT_EQ(scene.cache.StateOf(scene.pod.uid), row.state);
    EXPECT_EQ(scene.cache.CountWaitingPods(), row.state == kWaiting ? 1 : 0);
    EXPECT_EQ(!scene.HasRoomFor(CacheScene::Decoded(NumaPod("other", 2))), row.takes_room);
    // A pod is never charged twice.
    EXPECT_TRUE(scene.HasRoomFor(CacheScene::Decoded(NumaPod("small", 1))));
  }
}

TEST(Cache, APodThatAwaitsAVolumeContestsRoomForThirtySeconds) {
  CacheScene scene;
  scene.pod.claims = {"ns/unbound"};
  kube::Pod next = scene.pod;
  next.uid = "next";
  ASSERT_TRUE(scene.Filter(scene.pod));
  scene.Wait(30s);
  EXPECT_FALSE(scene.cache.Filter(next, {}, scene.nodes).ok());
  scene.Wait(1s);
  EXPECT_TRUE(scene.Filter(next));
}

TEST(Cache, AWakeUpIsOwedUntilTheSchedulerTriesThePodAgain) {
  CacheScene scene;
  scene.SetCpus(1);
  ASSERT_FALSE(scene.Filter(scene.pod));
  EXPECT_FALSE(scene.cache.OwesWakeUp("n"));
  scene.SetCpus(4);
  ASSERT_EQ(scene.cache.WakePods(), Names{"n"});
  EXPECT_TRUE(scene.cache.OwesWakeUp("n"));
  ASSERT_TRUE(scene.Filter(scene.pod));
  EXPECT_FALSE(scene.cache.OwesWakeUp("n"));
}

TEST(Cache, APodThatNamesANodeBeforeItExistsDoesNotHideItsJoining) {
  CacheScene scene;
  scene.cache.RemoveNode("n");
  scene.cache.PutPod(CacheScene::Decoded(On("n", NumaPod("early", 1))));
  scene.Wait(1s);
  const std::vector<std::string_view> elsewhere = {"elsewhere"};
  ASSERT_TRUE(scene.cache.Filter(scene.pod, {}, elsewhere)->passed.empty());
  scene.Wait(1s);
  scene.cache.PutNode(kube::DecodeNode(CacheScene::Parsed(NodeNamed("n")).root()).value());
  EXPECT_EQ(scene.cache.WakePods(), Names{"n"});
}

TEST(Cache, KeepsLittleOfAPodsHugeAnnotations) {
  CacheScene scene;
  kube::Pod pod = CacheScene::Decoded(On("n", NumaPod("p", 1, R"(,"berth.dev/disk":"1")")));
  pod.proposal = Placement{{0}, {std::string(100'000, 'x')}};
  scene.cache.PutPod(pod);
  scene.cache.VisitNode("n", [](const CachedNode& node) {
    ASSERT_EQ(node.pods().size(), 1);
    EXPECT_EQ(node.pods()[0].proposal, nullptr);
  });
}

TEST(Cache, ABoundPodsChargeMovesToItsVolumesDiskWhenTheClaimIsSeenLate) {
  CacheScene scene;
  scene.SetCpus(4, R"(,"volumes":{"volume":"a"})");
  const auto user_of = [](const std::string& name) {
    kube::Pod pod = CacheScene::Decoded(NumaPod(name, 1, R"(,"berth.dev/disk-iops":"600")"));
    pod.demand.claims = {"ns/" + name};
    return pod;
  };
  kube::Pod bound = user_of("bound");
  bound.node = "n";
  scene.cache.PutPod(bound);
  scene.cache.PutClaim("ns/new", {.key = "ns/new", .volume = "volume"});
  ASSERT_TRUE(scene.HasRoomFor(user_of("new")));
  scene.cache.PutClaim("ns/bound", {.key = "ns/bound", .volume = "volume"});
  scene.Wait(1s);
  EXPECT_FALSE(scene.HasRoomFor(user_of("new")));
}

TEST(Cache, AClaimThatNoPodOnANodeUsesLeavesThatNodeAlone) {
  CacheScene scene;
  kube::Pod bound = CacheScene::Decoded(On("n", NumaPod("bound", 1)));
  bound.demand.claims = {"ns/data"};
  scene.cache.PutPod(bound);
  scene.cache.PutClaim("ns/data", {.key = "ns/data"});
  scene.Wait(1s);
  scene.cache.WakePods();
  // An adopted pod is woken by any change to a node that it fits, and by nothing else.
  scene.cache.AdoptWaitingPod(scene.pod);
  ASSERT_TRUE(scene.HasRoomFor(scene.pod));

  scene.cache.PutClaim("ns/other", {.key = "ns/other"});
  scene.cache.PutClaim("ns/data", {.key = "ns/data"});
  scene.Wait(1s);
  EXPECT_EQ(scene.cache.WakePods(), Names{});
  scene.cache.PutClaim("ns/data", {.key = "ns/data", .volume = "volume"});
  scene.Wait(1s);
  EXPECT_EQ(scene.cache.WakePods(), Names{"n"});
}

TEST(Cache, APodIsWarnedOnceThroughAllItsStates) {
  CacheScene scene;
  EXPECT_TRUE(scene.cache.MarkWarned(scene.pod));
  ASSERT_TRUE(scene.Filter(scene.pod));
  scene.cache.AbandonBind(scene.pod.uid);
  scene.Wait(59min);
  EXPECT_FALSE(scene.cache.MarkWarned(scene.pod));
  scene.Wait(61min);  // The Event has expired by then, and the record must not stay for ever.
  EXPECT_TRUE(scene.cache.MarkWarned(scene.pod));
}

}  // namespace
}  // namespace berth::extender
