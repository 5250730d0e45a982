// Sending a pod to a node outside the scheduler's sample.
#include "core/text.h"
#include "tests/extender/large_cluster.h"

namespace berth::extender {
namespace {

using namespace std::chrono_literals;

class SteeringTest : public LargeClusterTest {
 protected:
  static std::string Required(const std::string& kind, const std::string& term) {
    return fmt::format(
        R"("affinity":{{"{}":{{"requiredDuringSchedulingIgnoredDuringExecution":[{}]}}}})", kind,
        term);
  }
  std::optional<Victims> Preempt(const kube::FakeObject& pod, const Victims& proposal) {
    const JsonDocument json = Parse(pod);
    return cache_->Preempt(kube::DecodePod(json.root()), kube::DecodeSchedulingNeeds(json.root()),
                           {&proposal, 1});
  }
};

TEST_F(SteeringTest, APodGoesToTheOneNodeWithRoomAndNoOtherPodIsSentToThatRoom) {
  SetCpus(250, 8);
  EXPECT_EQ(Schedule(Pod("first", 6)), "n250");
  EXPECT_EQ(Schedule(Pod("second", 6)), "");
  EXPECT_THAT(Filter(Nominated(Pod("first", 6), "n250"), {"n250"}), testing::ElementsAre("n250"));
}

TEST_F(SteeringTest, AWaitingPodIsSentToANodeThatGainsRoomOrLosesATaint) {
  EXPECT_EQ(Schedule(Pod("first", 6)), "");
  SetCpus(250, 8);
  EXPECT_EQ(SteeredTo(Pod("first", 6)), "n250");

  PutNode(260, "a", R"("taints":[{"key":"busy","effect":"NoSchedule"}])");
  SetCpus(260, 8);
  EXPECT_EQ(Schedule(Pod("second", 6)), "");
  PutNode(260);
  EXPECT_EQ(SteeredTo(Pod("second", 6)), "n260");
}

TEST_F(SteeringTest, NothingIsGuessedWhenTheSchedulerHasTriedEveryNode) {
  SetCpus(250, 8);
  EXPECT_EQ(Schedule(Pod("few", 6), Range(0, 99)), "");
  Restart(/*tries_all_nodes=*/true);
  SetCpus(250, 8);
  EXPECT_EQ(Schedule(Pod("all", 6)), "");
}

TEST_F(SteeringTest, NoNodeIsGuessedThatThePodsRulesForbid) {
  const std::string zone = "topology.kubernetes.io/zone";
  const std::string port = R"("initContainers":[{"restartPolicy":"Always","ports":[{"hostPort":80)";
  const auto spread = [&](const std::string& more) {
    return fmt::format(R"("topologySpreadConstraints":[{}])", Term("rival", zone, more));
  };
  struct Case {
    const char* name;
    std::string pod;    // Its spec.
    std::string rival;  // That of a pod on n250, which is alone in the zone "b".
    bool allowed;
  };
  const Case cases[] = {
      {"Selector", R"("nodeSelector":{"topology.kubernetes.io/zone":"a"})", "", false},
      {"AntiAffinity", Required("podAntiAffinity", Term("rival")), "", false},
      {"AntiAffinityInAnotherNamespace",
       Required("podAntiAffinity", Term("rival", zone, R"(,"namespaces":["other"])")), "", true},
      {"AntiAffinityInAllNamespaces",
       Required("podAntiAffinity", Term("rival", zone, R"(,"namespaceSelector":{})")), "", false},
      {"NamespaceLabelsAreLeftToTheScheduler",
       Required("podAntiAffinity",
                Term("rival", zone, R"(,"namespaceSelector":{"matchLabels":{"a":"b"}})")),
       "", true},
      {"TheRivalsAntiAffinity", "", Required("podAntiAffinity", Term("pod")), false},
      {"AffinityThatIsMet", Required("podAffinity", Term("rival")), "", true},
      {"AffinityThatIsNot", Required("podAffinity", Term("absent")), "", false},
      {"TheFirstOfAGroupThatWantsItself", Required("podAffinity", Term("pod")), "", true},
      {"HostPort", port + "}]}]", port + R"(,"hostIP":"10.0.0.1"}]}])", false},
      {"HostPortOfAnotherProtocol", port + "}]}]", port + R"(,"protocol":"UDP"}]}])", true},
      {"SkewThatThePodDoesNotAddTo", spread(R"(,"maxSkew":1)"), "", true},
      {"SpreadOverALabelThatTheNodeLacks",
       fmt::format(R"("topologySpreadConstraints":[{}])", Term("rival", "rack")), "", false},
  };
  for (const Case& row : cases) {
    Restart();
    PutNode(250, "b");
    SetCpus(250, 8);
    Run(Pod("rival", 1, row.rival), "n250");
    EXPECT_EQ(Schedule(Pod("pod", 6, row.pod)), row.allowed ? "n250" : "") << row.name;
  }
  for (const int skew : {1, 2}) {
    Restart();
    PutNode(250, "b");
    SetCpus(250, 8);
    Run(Pod("rival", 1), "n250");
    EXPECT_EQ(Schedule(Pod("rival-2", 6, spread(fmt::format(R"(,"maxSkew":{})", skew)))),
              skew == 2 ? "n250" : "");
  }
}

TEST_F(SteeringTest, APodIsSentOnOnceTheRivalOnAnotherNodeOfTheZoneHasGone) {
  PutNode(250, "b");
  PutNode(251, "b");
  SetCpus(250, 8);
  Run(Pod("rival", 1), "n251");
  const kube::FakeObject pod =
      Pod("pod", 6, Required("podAntiAffinity", Term("rival", "topology.kubernetes.io/zone")));
  EXPECT_EQ(Schedule(pod), "");
  Delete(Pod("rival", 1), "n251");
  EXPECT_EQ(SteeredTo(pod, 1s), "n250");
}

TEST_F(SteeringTest, AfterAWrongGuessItTriesTheNextNodeAndLaterTheFirstAgain) {
  SetCpus(250, 8);
  SetCpus(251, 8);
  const kube::FakeObject pod = Pod("pod", 6);
  const std::string first = Schedule(pod);
  const std::string second = Schedule(Nominated(pod, first));
  EXPECT_THAT((Names{first, second}), testing::UnorderedElementsAre("n250", "n251"));
  EXPECT_EQ(Schedule(Nominated(pod, second)), "");
  EXPECT_TRUE(cache_->FindTrial(pod.uid).has_value()) << "the nomination is to be withdrawn";
  EXPECT_NE(SteeredTo(pod, 3s), "");
}

TEST_F(SteeringTest, ANominationThatTheSchedulerClearsIsWrittenAgainButNotForEver) {
  SetCpus(250, 8);
  const kube::FakeObject pod = Pod("pod", 6);
  ASSERT_EQ(Schedule(pod), "n250");
  for (const bool again : {true, true, false}) {
    cache_->TakeTrials();
    Show(Nominated(pod, "n250"));
    Show(pod);
    EXPECT_EQ(cache_->TakeTrials().size(), again ? 1 : 0);
  }
  EXPECT_EQ(SteeredTo(pod), "");
}

TEST_F(SteeringTest, AfterAFailedBindThePodIsNominatedAgainWithoutAnotherRefusal) {
  SetCpus(250, 8);
  const kube::FakeObject pod = Pod("pod", 6);
  const auto decode = [&](const kube::FakeObject& object) {
    return kube::DecodePod(Parse(object).root());
  };
  ASSERT_EQ(Schedule(pod), "n250");
  ASSERT_THAT(Filter(Nominated(pod, "n250"), {"n250"}), testing::SizeIs(1));
  ASSERT_TRUE(cache_->Reserve(cache_->ToPendingPod(decode(pod)), "n250", {}, {}).ok());
  cache_->FinishBinding(pod.uid, absl::PermissionDeniedError("a policy forbids it"));
  cache_->SteerAfterFailedBind(pod.uid, "n250");
  EXPECT_EQ(SteeredTo(pod), "n250");

  // The scheduler's own patch comes late, and the pod is no longer marked as unschedulable.
  cache_->TakeTrials();
  cache_->PutPod(decode(Nominated(pod, "n250")));
  cache_->PutPod(decode(pod));
  EXPECT_THAT(cache_->TakeTrials(), testing::ElementsAre(pod.uid));
}

TEST_F(SteeringTest, APodWhoseBindingMayYetTakeEffectIsNotSteeredElsewhere) {
  SetCpus(250, 8);
  SetCpus(251, 8);
  const kube::FakeObject pod = Pod("pod", 6);
  const std::string node = Schedule(pod);
  ASSERT_THAT(Filter(Nominated(pod, node), {node}), testing::SizeIs(1));
  const PendingPod pending = cache_->ToPendingPod(kube::DecodePod(Parse(pod).root()));
  ASSERT_TRUE(cache_->Reserve(pending, node, {}, {}).ok());
  cache_->FinishBinding(pod.uid, absl::UnknownError("no answer"));
  cache_->SteerAfterFailedBind(pod.uid, node);
  EXPECT_EQ(SteeredTo(pod), "");
  EXPECT_EQ(cache_->StateOf(pod.uid), PodState::kReserved);
}

TEST_F(SteeringTest, ANominatedPodMayWaitLongForItsTurn) {
  SetCpus(250, 8);
  const kube::FakeObject pod = Pod("pod", 6);
  ASSERT_EQ(Schedule(pod), "n250");
  Show(Nominated(pod, "n250"));
  EXPECT_EQ(SteeredTo(pod, 1min), "n250");
}

TEST_F(SteeringTest, NothingIsPreemptedWhileThePodFitsOutsideTheSample) {
  SetCpus(10, 8);
  Run(Pod("low", 8), "n10");
  SetCpus(250, 8);
  const kube::FakeObject pod = WithPriority(100, Pod("urgent", 6));
  cache_->PutPod(kube::DecodePod(Parse(pod).root()));
  ASSERT_THAT(Filter(pod), testing::IsEmpty());
  EXPECT_FALSE(Preempt(pod, {"n10", {"uid-low"}}));
  Show(pod);
  EXPECT_EQ(SteeredTo(pod), "n250");
  EXPECT_FALSE(cache_->FindVictimsOf(pod.uid));

  const kube::FakeObject next = WithPriority(100, Pod("next", 6));
  EXPECT_EQ(Schedule(next), "");
  EXPECT_THAT(cache_->FindVictimsOf(next.uid).value().victims, testing::ElementsAre("uid-low"));
}

TEST_F(SteeringTest, ANodeThatWasJustRuledOutIsTriedAgainBeforeAnybodyIsPreempted) {
  SetCpus(10, 8);
  Run(Pod("low", 8), "n10");
  SetCpus(250, 8);
  const kube::FakeObject pod = WithPriority(100, Pod("urgent", 6));
  ASSERT_EQ(Schedule(pod), "n250");
  for (const auto pause : {1s, 2s}) {
    EXPECT_EQ(Schedule(Nominated(pod, "n250")), "");
    EXPECT_FALSE(cache_->FindVictimsOf(pod.uid));
    EXPECT_EQ(SteeredTo(pod, pause), "n250");
  }
  Schedule(Nominated(pod, "n250"));
  SteeredTo(pod, 1s);
  EXPECT_TRUE(cache_->FindVictimsOf(pod.uid));
}

TEST_F(SteeringTest, RoomThatAppearsDuringASweepGoesToTheHighestPriority) {
  const kube::FakeObject urgent = WithPriority(100, Pod("urgent", 6));
  ASSERT_EQ(Schedule(urgent), "");
  for (int pod = 0; pod < 1500; ++pod) {
    Filter(Pod(fmt::format("low-{}", pod), 6));
    Show(Pod(fmt::format("low-{}", pod), 6));
    cache_->SteerPods();
  }
  SetCpus(0, 5);
  ASSERT_EQ(SteeredTo(urgent), "");  // This gets through only a part of the pods.
  SetCpus(250, 8);
  for (int turn = 0; turn < 5; ++turn) SteeredTo(urgent);
  EXPECT_EQ(SteeredTo(urgent), "n250");
}

TEST_F(SteeringTest, ANominatedPodRepelsOthersFromItsOwnNodeOnly) {
  SetCpus(250, 64);
  SetCpus(251, 8);
  Show(Nominated(Pod("rival", 1), "n250"));
  EXPECT_EQ(
      Schedule(
          Pod("pod", 6, Required("podAntiAffinity", Term("rival", "topology.kubernetes.io/zone")))),
      "n251");
}

TEST_F(SteeringTest, TheReasonsOfARefusalDoNotDependOnTheSample) {
  cache_->RemoveReport("n150");
  PutNode(280, "a", R"("taints":[{"key":"busy","effect":"NoSchedule"}])");
  Run(Pod("low", 999), "n290");
  Run(WithPriority(100, Pod("equal", 999)), "n291");
  const JsonDocument json = Parse(WithPriority(100, Pod("pod", 6)));
  const auto reasons = [&](const Names& sample) {
    const std::vector<std::string_view> names(sample.begin(), sample.end());
    const Filtered filtered = cache_->Filter(kube::DecodePod(json.root()), {}, names).value();
    Names lines = {filtered.sample_reason};
    for (const Filtered::Others& others : filtered.others) {
      lines.push_back(fmt::format("{}: {}{}", Join(others.nodes, ","), others.reason,
                                  others.victims_may_help ? ", curable" : ""));
    }
    return lines;
  };
  reasons(Range(0, 100));
  const Names settled = reasons(Range(100, 200));
  EXPECT_THAT(settled,
              testing::ElementsAre(testing::ContainsRegex("6 cpu or .*report"),
                                   "n280: node(s) had a taint that the pod does not tolerate",
                                   "n290: Insufficient cpu, curable", "n291: Insufficient cpu"));
  EXPECT_EQ(reasons(Range(20, 120)), settled);
}

TEST_F(SteeringTest, APodWithTooManyRulesIsLeftToTheSchedulerAndStillSteered) {
  const std::string terms = Join(Names(65, Term("absent")), ",");
  EXPECT_THAT(Filter(Pod("small", 1, Required("podAntiAffinity", terms))), testing::SizeIs(100));
  SetCpus(250, 8);
  EXPECT_EQ(Schedule(Pod("large", 6, Required("podAntiAffinity", terms))), "n250");
}

TEST_F(SteeringTest, APodWithANetworkVolumeIsSentFirstToTheZoneOfItsSample) {
  cache_->PutClaim("ns/data", {.key = "ns/data", .volume = "remote"});
  for (int node = 200; node < 250; ++node) {
    PutNode(node, "b");
    SetCpus(node, 64);
  }
  SetCpus(250, 8);
  EXPECT_EQ(
      Schedule(Pod("pod", 6, R"("volumes":[{"persistentVolumeClaim":{"claimName":"data"}}])")),
      "n250");
}

TEST_F(SteeringTest, APodThatTheSchedulerNominatesWhileItBindsVolumesIsChargedOnce) {
  SetCpus(0, 8);
  const std::string claim = R"("volumes":[{"persistentVolumeClaim":{"claimName":"data"}}])";
  const kube::FakeObject slow = Pod("slow", 4, claim);
  ASSERT_THAT(Filter(slow, {"n0"}), testing::SizeIs(1));
  cache_->PutPod(kube::DecodePod(Parse(Nominated(slow, "n0")).root()));
  EXPECT_THAT(Filter(Pod("large", 5), {"n0"}), testing::IsEmpty());
  EXPECT_THAT(Filter(Pod("other", 4, claim), {"n0"}), testing::SizeIs(1));
}

TEST_F(ExtenderTest, NominatesTheNodeAndWakesThePodOrElseWakesItThroughTheNode) {
  Names sample;
  for (int node = 0; node < 100; ++node)
    AddNode(sample.emplace_back(fmt::format("n{}", node)), {4});
  AddNode("large", {16});
  Start();
  const auto refuse = [&](kube::FakeObject pod) {
    ASSERT_THAT(Filter(pod, sample).passed, testing::IsEmpty());
    pod.status = R"("conditions":[{"type":"PodScheduled","reason":"Unschedulable"}])";
    Create(pod);
  };
  refuse(NumaPod("first", 6));
  ASSERT_TRUE(Sees("PATCH /api/v1/namespaces/ns/pods/first/status"));
  EXPECT_THAT(api_.Requests("pods/first/status").front(),
              testing::AllOf(testing::HasSubstr(R"("nominatedNodeName":"large")"),
                             testing::HasSubstr(R"("uid":"uid-first")"),
                             testing::HasSubstr("berth.dev/wake")));
  EXPECT_THAT(api_.Requests("PATCH /api/v1/nodes"), testing::IsEmpty());

  Intercept("/status", kube::ApiReply{403, "{}"});
  refuse(NumaPod("second", 6));
  EXPECT_TRUE(Sees("PATCH /api/v1/nodes/large"));
}

TEST_F(ExtenderTest, HasACrowdOfRefusedPodsTriedBeforeTheirBackoffRunsOut) {
  timing_.now = clock_.source();
  scheduler_.backoff = {1s, 60s};
  AddNode("n", {4});
  Start();
  const auto refuse = [&](int from, int to) {
    for (int pod = from; pod < to; ++pod) Filter(NumaPod(fmt::format("p{}", pod), 6), {"n"});
  };
  // Each refusal doubles the back-off, so these pods have 8 s.
  for (int round = 0; round < 4; ++round) refuse(0, BackoffRenewer::kCrowd);
  clock_.Advance(3s);
  refuse(1000, 1000 + BackoffRenewer::kCrowd - 1);
  clock_.Advance(900ms);
  // Lets the loop that would have renewed them come round.
  AddNode("proof", {4});
  api_.Put(kube::kNodesPath,
           WithSpec(NodeNamed("proof"),
                    R"("taints":[{"key":"berth.dev/not-ready","effect":"NoSchedule"}])"));
  ASSERT_TRUE(Sees("PATCH /api/v1/nodes/proof"));
  EXPECT_THAT(api_.Requests("PATCH /api/v1/nodes/n"), testing::IsEmpty());
  clock_.Advance(200ms);
  EXPECT_TRUE(Sees("PATCH /api/v1/nodes/n"));
}

}  // namespace
}  // namespace berth::extender
