// Making and holding room, in a cache whose clock the tests advance.
#include "absl/strings/str_replace.h"
#include "extender/cache/cache.h"
#include "kube/objects/holds.h"
#include "tests/extender/fixture.h"

namespace berth::extender {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

// It plays the watches and the scheduler, which passes every node to filter.
class RoomTest : public testing::Test {
 protected:
  RoomTest() {
    config_.stale_after = 1000h;
    Restart();
  }
  void Restart() {
    cache_ = std::make_unique<Cache>(config_, clock_.source());
    cache_->NoteBudgetsListed();
    nodes_.clear();
  }
  static JsonDocument Parse(const kube::FakeObject& object) {
    return JsonDocument::Parse(object.ToJson()).value();
  }
  void AddNode(const std::string& name, const std::vector<int>& cpus,
               const std::string& more = "") {
    cache_->PutNode(kube::DecodeNode(Parse(NodeNamed(name)).root()).value());
    cache_->PutReport(kube::DecodeNodeBerth(Parse(ReportOf(name, cpus, more)).root()).value(), {});
    nodes_.push_back(name);
  }
  static kube::Pod Pod(const std::string& name, int cpus, int priority) {
    kube::Pod pod = kube::DecodePod(Parse(WithPriority(priority, NumaPod(name, cpus))).root());
    pod.uid = name;
    pod.traits.labels.Add("app", name.substr(0, name.find('-')));
    return pod;
  }
  kube::Pod Run(kube::Pod pod, const std::string& node = "n", int numa = 0) {
    pod.node = node;
    pod.proposal = Placement{{numa}};
    pod.phase = kube::Pod::Phase::kRunning;
    pod.admitted = true;
    cache_->PutPod(pod);
    return pod;
  }
  // A pod of the StatefulSet db, whose claim is bound to a local volume.
  kube::Pod Database(const std::string& uid, int cpus = 3) {
    cache_->PutVolume({.name = "volume", .claim = "ns/data"});
    cache_->PutClaim("ns/data", {.key = "ns/data", .volume = "volume"});
    kube::Pod pod = Pod(uid, cpus, 100);
    pod.claims = {"ns/data"};
    pod.owner = {"StatefulSet.apps", "db"};
    return pod;
  }
  absl::StatusOr<Filtered> Try(const kube::Pod& pod, const Names& nodes) {
    const std::vector<std::string_view> names(nodes.begin(), nodes.end());
    return cache_->Filter(pod, {}, names);
  }
  bool Fits(const kube::Pod& pod, std::string_view node = "n") {
    return !cache_->Rate(pod, {&node, 1})[0].refusal;
  }
  // The scheduler tries the pod in vain, and the leader plans.
  void Refuse(const kube::Pod& pod, const kube::SchedulingNeeds& needs = {},
              const std::optional<Names>& passed = std::nullopt) {
    cache_->PutPod(pod);
    ASSERT_THAT(Try(pod, passed.value_or(nodes_)).value().passed, IsEmpty());
    cache_->PutUnschedulablePod(pod, needs, 0s);
    Pass(0s);
  }
  void Pass(Clock::duration time) {
    clock_.Advance(time);
    cache_->Expire();
    cache_->PlanRoom();
  }
  Names VictimsOf(const std::string& uid) {
    return cache_->FindVictimsOf(uid).value_or(EvictionOrder()).victims;
  }
  std::string HeldFor(const std::string& uid) {
    const std::optional<Hold> hold = cache_->FindHold(uid);
    return hold ? std::string(ReasonName(hold->reason)) : "";
  }
  int Count(Notice::Kind kind) {
    for (const Notice& notice : cache_->TakeNotices()) ++notices_[notice.kind];
    return notices_[kind];
  }

  Config config_;
  FakeClock clock_;
  Names nodes_;
  std::map<Notice::Kind, int> notices_;
  std::unique_ptr<Cache> cache_;
};

TEST_F(RoomTest, ThePreemptorsRoomIsHeldUntilItIsBound) {
  AddNode("n", {16, 16});
  Run(Pod("big", 6, 0));
  const kube::Pod victim = Run(Pod("small", 4, 0));
  Run(Pod("other", 10, 50), "n", 1);
  const kube::Pod urgent = Pod("urgent", 8, 100);
  Refuse(urgent);
  ASSERT_THAT(VictimsOf("urgent"), SizeIs(1));
  EXPECT_EQ(Count(Notice::Kind::kEvict), 1);
  cache_->RemovePod(victim);
  Pass(1s);
  EXPECT_FALSE(Fits(Pod("equal", 8, 100)));
  EXPECT_TRUE(Fits(Pod("higher", 8, 101)));
  EXPECT_TRUE(Fits(Pod("beside", 6, 0)));
  EXPECT_TRUE(Fits(urgent));
  Run(urgent);
  EXPECT_EQ(HeldFor("urgent"), "");
}

TEST_F(RoomTest, NoPodIsEvictedForRoomThatTheKubeletsChoiceMayFree) {
  for (const bool reported : {true, false}) {
    Restart();
    AddNode("n", {16, 16});
    const auto report = [&](const std::string& more) {
      kube::FakeObject object = ReportOf("n", {16, 16}, more);
      object.status = absl::StrReplaceAll(
          object.status,
          {{R"("resources":{"cpu")",
            R"("kubelet":{"a.com/gpu":{"total":"1","free":"1"}},"resources":{"cpu")"}});
      cache_->PutReport(kube::DecodeNodeBerth(Parse(object).root()).value(), {});
    };
    report("");
    Run(Pod("high", 4, 100));
    Run(Pod("low", 4, 0), "n", 1);
    kube::Pod near = Pod("near", 8, 100);
    near.demand.near = Resource::Named("a.com/gpu");
    near.node = "n";
    near.proposal = Placement{.possible = {{0}, {1}}};
    cache_->PutPod(near);
    const kube::Pod next = Pod("next", 8, 100);
    Refuse(next);
    EXPECT_THAT(VictimsOf("next"), IsEmpty());
    if (reported) report(R"(,"placements":{"near":{"numaNodes":[0]}})");
    Pass(11s);
    EXPECT_EQ(VictimsOf("next"), reported ? Names() : Names{"low"});
    EXPECT_EQ(Fits(next), reported);
  }
}

TEST_F(RoomTest, NoSparePodIsEvictedWhereAntiAffinityKeepsThePodOut) {
  const auto decode = [](const std::string& name, const std::string& spec) {
    return kube::DecodePod(Parse({.name = name, .ns = "ns", .uid = name, .spec = spec}).root());
  };
  for (const std::string app : {"db", "other"}) {
    Restart();
    kube::NodeObject node = kube::DecodeNode(Parse(NodeNamed("n")).root()).value();
    node.labels["host"] = "n";
    node.facts.allocatable.Set(kPods, 2);  // The spare pod takes the last place.
    cache_->PutNode(node);
    Run(Pod(app, 1, 100));
    Run(decode("spare", R"("containers":[{"resources":{"limits":)"
                        R"({"berth.dev/spare-cpu":"100","berth.dev/spare-memory":"1Gi"}}}])"));
    const kube::Pod pod = decode(
        "new", R"("containers":[{"resources":{"limits":{"cpu":"1"}}}],)"
               R"("affinity":{"podAntiAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":)"
               R"([{"topologyKey":"host","labelSelector":{"matchLabels":{"app":"db"}}}]}})");
    cache_->PutPod(pod);
    cache_->Preempt(pod, {.has_unchecked_rules = true}, std::vector<Victims>{{"gone", {"x"}}});
    EXPECT_EQ(VictimsOf("new"), app == "db" ? Names() : Names{"spare"});
  }
}

TEST_F(RoomTest, ASparePodYieldsBeforeAnyOtherAndToAnyOther) {
  const auto with_iops = [](const std::string& name, const std::string& limits, int priority) {
    const kube::FakeObject object{
        .name = name,
        .ns = "ns",
        .uid = name,
        .spec =
            R"("containers":[{"resources":{"limits":{"berth.dev/disk":"2","berth.dev/disk-iops":"1k")" +
            limits + "}}}]"};
    return kube::DecodePod(Parse(WithPriority(priority, object)).root());
  };
  const std::string spare = R"(,"berth.dev/spare-cpu":"100","berth.dev/spare-memory":"1Gi")";
  // No profile lends any more, so this also shows that the spare pods which remain go on yielding.
  for (const bool preemption : {true, false}) {
    for (const bool may_preempt : {true, false}) {
      config_.policy.preemption = preemption;
      Restart();
      AddNode("n", {4});
      Run(with_iops("ordinary", "", -10));
      Run(with_iops("spare", spare, 1000));
      Refuse(with_iops("new", "", 0), {.may_preempt = may_preempt});
      EXPECT_THAT(VictimsOf("new"), ElementsAre("spare")) << preemption << may_preempt;
      Refuse(with_iops("next", "", 0), {.may_preempt = may_preempt});
      EXPECT_EQ(std::ranges::count(VictimsOf("next"), "ordinary"),
                preemption && may_preempt ? 1 : 0);
    }
  }
}

// Only spare pods are searched for a pod that Berth was not asked about.
TEST_F(RoomTest, AFailedSearchOfSparePodsDoesNotStopAnEqualPodFromPreempting) {
  AddNode("n", {4});
  Run(Pod("low", 4, 0));
  const kube::FakeObject spare{
      .name = "spare",
      .ns = "ns",
      .uid = "spare",
      .spec = R"("containers":[{"resources":{"limits":)"
              R"({"berth.dev/spare-cpu":"100","berth.dev/spare-memory":"1Gi"}}}])"};
  Run(kube::DecodePod(Parse(spare).root()));
  const kube::Pod unasked = Pod("web-1", 4, 100);
  cache_->PutPod(unasked);
  cache_->PutUnschedulablePod(unasked, {}, 0s);
  clock_.Advance(1ms);
  Refuse(Pod("web-2", 4, 100));
  EXPECT_THAT(VictimsOf("web-1"), IsEmpty());
  EXPECT_THAT(VictimsOf("web-2"), ElementsAre("low"));
}

TEST_F(RoomTest, NobodyIsPreemptedAgainstTheRules) {
  const struct {
    const char* name;
    std::function<void(kube::Pod&, kube::SchedulingNeeds&)> change;
    bool preempts = false;
  } cases[] = {
      {"as it is", [](auto&, auto&) {}, true},
      {"equal priority", [](kube::Pod& pod, auto&) { pod.demand.priority = 10; }},
      {"Never", [](auto&, kube::SchedulingNeeds& needs) { needs.may_preempt = false; }},
      {"another scheduler's",
       [](auto&, kube::SchedulingNeeds& needs) { needs.scheduler = "other"; }},
      {"too large anyway", [](kube::Pod& pod, auto&) { pod.demand.requests.Set(kCpu, 5000); }},
      {"budget",
       [this](auto&, auto&) {
         cache_->PutBudget({"ns", "b", {{"app", "In", {"victim"}}}, 0});
       }},
      {"budget with room",
       [this](auto&, auto&) {
         cache_->PutBudget({"ns", "b", {{"app", "In", {"victim"}}}, 1});
       },
       true},
      {"room elsewhere", [this](auto&, auto&) { AddNode("empty", {4}); }},
      {"switched off",
       [this](auto&, auto&) {
         config_.policy.preemption = false;
         Restart();
         AddNode("n", {4});
       }},
  };
  for (const auto& row : cases) {
    SCOPED_TRACE(row.name);
    Restart();
    AddNode("n", {4});
    kube::Pod pod = Pod("p", 4, 100);
    kube::SchedulingNeeds needs;
    row.change(pod, needs);
    Run(Pod("victim", 4, 10));
    Refuse(pod, needs, Names{"n"});
    EXPECT_EQ(VictimsOf("p"), row.preempts ? Names{"victim"} : Names{});
  }
}

TEST_F(RoomTest, BerthPreemptsOnlyForPodsThatTheSchedulerHasAskedItAbout) {
  AddNode("n", {2000});
  Run(Pod("victim", 1000, 0));
  Refuse(Pod("managed", 3000, 0));
  const kube::Pod pod = Pod("p", 1, 100);
  cache_->PutPod(pod);
  cache_->PutUnschedulablePod(pod, {}, 0s);
  Pass(1s);
  EXPECT_THAT(VictimsOf("p"), IsEmpty());
}

TEST_F(RoomTest, NobodyDiesOnANodeThatTheSchedulerRulesOut) {
  AddNode("cheap", {4});
  AddNode("n", {4});
  Run(Pod("cheapest", 4, 0), "cheap");
  Run(Pod("victim", 4, 10));
  const kube::Pod pod = Pod("p", 4, 100);
  Refuse(pod, {}, Names{"n"});
  // Berth can see nothing against the node, so it has the scheduler try once more.
  ASSERT_THAT(cache_->TakeTrials(), SizeIs(1));
  EXPECT_THAT(VictimsOf("p"), IsEmpty());
  clock_.Advance(1s);
  Refuse(pod, {}, Names{"n"});
  EXPECT_THAT(VictimsOf("p"), ElementsAre("victim"));
}

TEST_F(RoomTest, TwoPreemptorsShareNeitherAVictimNorABudget) {
  AddNode("n", {4, 4, 4});
  for (const int numa : {0, 1, 2}) Run(Pod("web-" + std::to_string(numa), 4, 0), "n", numa);
  cache_->PutBudget({"ns", "b", {{"app", "In", {"web"}}}, 2});
  for (const char* name : {"a", "b", "c"}) Refuse(Pod(name, 4, 100));
  ASSERT_THAT(VictimsOf("a"), SizeIs(1));
  ASSERT_THAT(VictimsOf("b"), SizeIs(1));
  EXPECT_NE(VictimsOf("a"), VictimsOf("b"));
  EXPECT_THAT(VictimsOf("c"), IsEmpty());
}

TEST_F(RoomTest, AVictimThatTheApiServerProtectsIsReplaced) {
  AddNode("n", {4, 4});
  Run(Pod("first", 4, 0));
  Run(Pod("second", 4, 1), "n", 1);
  Refuse(Pod("p", 4, 100));
  ASSERT_THAT(VictimsOf("p"), ElementsAre("first"));
  cache_->ExemptFromEviction("n", "first");
  Pass(1s);
  EXPECT_THAT(VictimsOf("p"), ElementsAre("second"));
  EXPECT_EQ(Count(Notice::Kind::kFailed), 0);
}

TEST_F(RoomTest, APodThatIsNeverBoundStopsKilling) {
  config_.policy.reserve_after = 0s;
  Restart();
  AddNode("n", {4});
  kube::Pod victim = Run(Pod("victim", 4, 0));
  const kube::Pod pod = Pod("p", 4, 100);
  int killed = 0;
  for (int step = 0; step < 360; ++step) {
    if (!Fits(pod)) Refuse(pod);
    if (!VictimsOf("p").empty()) {
      cache_->RemovePod(victim);
      ++killed;
      Pass(1s);
      // A pod that names the node itself takes the room.
      victim = Run(Pod("victim-" + std::to_string(step), 4, 0));
    }
    Pass(10s);
  }
  EXPECT_EQ(killed, 3);
  EXPECT_EQ(Count(Notice::Kind::kFailed), 3);
}

TEST_F(RoomTest, TheNextLeaderKeepsTheHoldAndTakesNoMoreVictims) {
  AddNode("n", {4, 4});
  Run(Pod("victim", 4, 0));
  const kube::Pod other = Run(Pod("other", 4, 1), "n", 1);
  const kube::Pod pod = Pod("p", 4, 100);
  Refuse(pod);
  ASSERT_THAT(cache_->TakeNodesWithUnsavedHolds(), ElementsAre("n"));
  const kube::SameMoment now{cache_->Now(), std::chrono::system_clock::now()};
  const std::string saved = kube::EncodeHolds("earlier", cache_->HoldsOn("n").holds, now);

  Restart();
  AddNode("n", {4, 4});
  cache_->PutPod(other);
  cache_->PutPod(pod);
  cache_->PutStoredHolds("n", kube::DecodeHolds(saved, now));
  Pass(20s);
  EXPECT_FALSE(Fits(Pod("replacement", 4, 0)));
  EXPECT_TRUE(Fits(pod));
  EXPECT_THAT(VictimsOf("p"), IsEmpty());
  cache_->RemovePod(pod);
  EXPECT_TRUE(Fits(Pod("replacement", 4, 0)));
}

TEST_F(RoomTest, RoomWaitsForASuccessorUntilNoneCanCome) {
  const struct {
    const char* name;
    std::function<void()> happens;
    bool held = false;
  } cases[] = {
      {"nothing", [this] { Pass(119s); }, true},
      {"its time runs out", [this] { Pass(121s); }},
      {"one is wanted", [this] { cache_->NoteWantedPods("old", 1); }, true},
      {"scaled down", [this] { cache_->NoteWantedPods("old", 0); }},
      {"claim deleted", [this] { cache_->RemoveClaim("ns/data"); }},
      {"claim being deleted",
       [this] {
         cache_->PutClaim("ns/data", {.key = "ns/data", .volume = "volume", .deleting = true});
       }},
      {"a smaller successor is bound", [this] { Run(Database("new", 1)); }},
  };
  for (const auto& row : cases) {
    SCOPED_TRACE(row.name);
    Restart();
    AddNode("n", {4}, R"(,"volumes":{"volume":"a"})");
    cache_->RemovePod(Run(Database("old")));
    EXPECT_TRUE(Fits(Database("new")));
    row.happens();
    Pass(0s);
    EXPECT_EQ(!Fits(Pod("equal", 2, 100)), row.held);
    EXPECT_TRUE(Fits(Pod("higher", 2, 101)));
    EXPECT_TRUE(Fits(Pod("beside", 1, 0)));
  }
}

TEST_F(RoomTest, NoRoomIsHeldForAPodThatCanRunElsewhereOrWillNotComeBack) {
  AddNode("n", {4}, R"(,"volumes":{"volume":"a"})");
  kube::Pod bare = Database("bare");
  bare.owner = {};
  kube::Pod roaming = Database("roaming");
  roaming.claims = {"ns/on-the-network"};
  for (const kube::Pod& pod : {bare, roaming}) {
    cache_->RemovePod(Run(pod));
    EXPECT_EQ(HeldFor(pod.uid), "");
  }
}

TEST_F(RoomTest, APodThatNeverRanOnANodeHoldsNothingThere) {
  AddNode("n", {4});
  for (const bool admitted : {false, true}) {
    kube::Pod pod = Database("stray");
    pod.node = "n";
    pod.proposal = Placement{{0}};
    pod.admitted = admitted;
    cache_->PutPod(pod);
    cache_->RemovePod(pod);
    EXPECT_EQ(HeldFor("stray"), "");
  }
}

TEST_F(RoomTest, ABackupJobOnTheSameClaimIsNoSuccessor) {
  AddNode("n", {4}, R"(,"volumes":{"volume":"a"})");
  const kube::Pod database = Run(Database("old"));
  kube::Pod backup = Database("backup", 2);
  backup.owner = {"Job.batch", "backup"};
  Refuse(backup);
  Pass(61s);
  cache_->RemovePod(database);
  Pass(0s);
  EXPECT_FALSE(Fits(backup));
  EXPECT_TRUE(Fits(Database("new")));
}

TEST_F(RoomTest, ANominationThatLeadsNowhereIsWithdrawn) {
  AddNode("n", {4});
  Run(Pod("equal", 2, 100));
  kube::Pod pod = Pod("p", 4, 100);
  pod.nominated_node = "n";
  Refuse(pod);
  Pass(1s);
  EXPECT_THAT(cache_->TakeTrials(), SizeIs(1));
  EXPECT_EQ(cache_->FindTrial("p").value_or(Trial{.node = "none"}).node, "");
}

TEST_F(RoomTest, ANewLeaderFinishesTheEvictionsThatTheOldOneBegan) {
  AddNode("n", {4});
  Run(Pod("first", 2, 0));
  const kube::Pod second = Run(Pod("second", 2, 0));
  const kube::Pod pod = Pod("p", 4, 100);
  Refuse(pod);
  const std::vector<Hold> holds = cache_->HoldsOn("n").holds;

  Restart();
  clock_.Advance(30s);
  AddNode("n", {4});
  cache_->PutPod(second);
  cache_->PutPod(pod);
  cache_->AdoptWaitingPod(pod);
  cache_->PutStoredHolds("n", {"earlier", holds});
  Pass(0s);
  ASSERT_EQ(Count(Notice::Kind::kRetry), 1);
  Refuse(pod);
  EXPECT_EQ(Count(Notice::Kind::kEvict), 1);
  EXPECT_THAT(VictimsOf("p"), ElementsAre("second"));
}

TEST_F(RoomTest, NoPodTakesTheRoomWhileAClaimIsBeingBound) {
  AddNode("n", {4}, R"(,"volumes":{"volume":"a"})");
  kube::Pod pod = Pod("db", 3, 0);
  pod.claims = {"ns/data"};
  cache_->PutClaim("ns/data", {.key = "ns/data"});
  cache_->PutPod(pod);
  ASSERT_THAT(Try(pod, nodes_).value().passed, SizeIs(1));
  EXPECT_FALSE(Try(Pod("ordinary", 2, 0), nodes_).ok());

  // The provisioner takes minutes.
  cache_->PutClaim("ns/data", {.key = "ns/data", .selected_node = "n"});
  Pass(1s);
  Pass(5min);
  EXPECT_FALSE(Fits(Pod("equal", 2, 0)));
  EXPECT_TRUE(Fits(Pod("higher", 2, 100)));
  EXPECT_TRUE(Fits(Pod("beside", 1, 0)));
  EXPECT_TRUE(cache_->Reserve(cache_->ToPendingPod(pod), "n", {}, {}).ok());
}

TEST_F(RoomTest, RoomIsCollectedForAPodThatHasWaited) {
  AddNode("n", {8});
  const kube::Pod first = Run(Pod("small-1", 2, 0));
  const kube::Pod second = Run(Pod("small-2", 2, 0));
  const kube::Pod large = Pod("large", 8, 0);
  Refuse(large);
  Refuse(Pod("impossible", 9, 0));
  Pass(59s);
  EXPECT_TRUE(Fits(Pod("next", 2, 0)));
  Pass(2s);
  EXPECT_EQ(HeldFor("large"), "collecting");
  EXPECT_EQ(HeldFor("impossible"), "");
  for (const kube::Pod& pod : {first, second}) {
    cache_->RemovePod(pod);
    Pass(9min);
    EXPECT_FALSE(Fits(Pod("next", 2, 0)));
  }
  EXPECT_TRUE(Fits(large));
}

TEST_F(RoomTest, CollectingEndsOnANodeThatTheSchedulerTurnsOutToRuleOut) {
  AddNode("n", {1000});
  AddNode("small", {1});
  const kube::Pod first = Run(Pod("first", 998, 0));
  const kube::Pod pod = Pod("p", 4, 0);
  const kube::SchedulingNeeds needs{.has_unchecked_rules = true};
  Refuse(pod, needs, Names{"small"});
  Pass(61s);
  ASSERT_EQ(HeldFor("p"), "collecting");
  cache_->RemovePod(first);
  Pass(2s);
  Refuse(pod, needs, Names{"small"});
  Pass(2s);
  EXPECT_EQ(HeldFor("p"), "");
}

TEST_F(RoomTest, CollectingIsBoundedInNodesAndInTime) {
  for (int node = 0; node < 20; ++node) {
    AddNode(std::to_string(node), {8});
    Run(Pod("small-" + std::to_string(node), 2, 0), std::to_string(node));
  }
  const auto try_all = [&] {
    for (const char* name : {"a", "b", "c"}) Refuse(Pod(name, 8, 0));
  };
  const auto collectors = [&] {
    std::string names;
    cache_->VisitHolds([&](const Hold& hold) { names += hold.name; });
    return names;
  };
  try_all();
  Pass(61s);
  EXPECT_EQ(collectors(), "ab");
  Pass(5min);
  try_all();
  Pass(5min);
  EXPECT_EQ(collectors(), "c");
}

TEST_F(ExtenderTest, SavesTheHoldAndAsksBeforeItEvictsAnyOfSeveralVictims) {
  AddNode("n", {4});
  for (const char* name : {"a", "b"}) Create(On("n", NumaPod(name, 2)));
  kube::FakeObject pod = WithPriority(10, NumaPod("p", 4));
  pod.status = R"("conditions":[{"type":"PodScheduled","reason":"Unschedulable"}])";
  Create(pod);
  Intercept("pods/b/eviction", kube::ApiReply{429});
  Start();
  ASSERT_FALSE(Fits(pod, "n"));
  ASSERT_TRUE(Sees("pods/b/eviction?dryRun"));
  ASSERT_TRUE(Eventually([&] { return Metric(R"(berth_holds{reason="preemption"})") == 0; }));
  EXPECT_THAT(api_.Requests("/eviction"), testing::Each(testing::HasSubstr("dryRun")));
  EXPECT_THAT(api_.Requests("PATCH /apis/berth.dev"),
              testing::Contains(testing::HasSubstr("uid-p")));

  api_.SetFault({});
  Start();
  ASSERT_FALSE(Fits(pod, "n"));
  EXPECT_TRUE(
      Eventually([&] { return Metric(R"(berth_preemption_victims_total{by="berth"})") >= 2; }));
}

}  // namespace
}  // namespace berth::extender
