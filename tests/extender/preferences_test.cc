// A pod's own wishes, when Berth chooses its node without the scheduler's scoring.
#include "tests/extender/large_cluster.h"

namespace berth::extender {
namespace {

class PreferencesTest : public LargeClusterTest {
 protected:
  static std::string Preferred(const std::string& kind, const std::string& item) {
    return fmt::format(
        R"("affinity":{{"{}":{{"preferredDuringSchedulingIgnoredDuringExecution":[{}]}}}})", kind,
        item);
  }
  static std::string Likes(const std::string& node) {
    return Preferred("nodeAffinity",
                     fmt::format(R"({{"weight":1,"preference":{{"matchFields":[{{"key":)"
                                 R"("metadata.name","operator":"In","values":["{}"]}}]}}}})",
                                 node));
  }
  static std::string Near(const std::string& kind, const std::string& term) {
    return Preferred(kind, fmt::format(R"({{"weight":1,"podAffinityTerm":{}}})", term));
  }
  static kube::FakeObject Replica(const std::string& owner, int number) {
    kube::FakeObject pod = Pod(fmt::format("web-{}", number), 1);
    pod.metadata +=
        fmt::format(R"(,"ownerReferences":[{{"controller":true,"name":"web",{}}}])", owner);
    return pod;
  }
};

TEST_F(PreferencesTest, FilterReturnsOneNodeAndABurstDoesNotPileUpOnIt) {
  std::set<std::string> chosen;
  for (int pod = 0; pod < 5; ++pod) {
    const Names passed = Filter(Pod(fmt::format("pod-{}", pod), 1), Range(0, 5));
    ASSERT_EQ(passed.size(), 1);
    chosen.insert(passed.front());
  }
  EXPECT_EQ(chosen.size(), 5);
}

TEST_F(PreferencesTest, APreferredNodeWinsInsideTheSampleAndOutsideUnlessItIsFull) {
  for (const std::string node : {"n7", "n250"}) {
    Run(Pod("resident-" + node, 2), node);
    EXPECT_EQ(Schedule(Pod("first-" + node, 2, Likes(node))), node);
    const kube::FakeObject second = Pod("second-" + node, 2, Likes(node));
    EXPECT_THAT(Filter(second), testing::ElementsAre(testing::Ne(node)));
  }
}

TEST_F(PreferencesTest, APodSettlesForTheSampleIfItCannotBeSentToABetterNode) {
  const kube::FakeObject pod = Pod("pod", 1, Likes("n250"));
  EXPECT_THAT(Filter(pod), testing::IsEmpty());
  EXPECT_THAT(Filter(pod), testing::IsEmpty());
  clock_.Advance(std::chrono::seconds(20));
  EXPECT_THAT(Filter(pod), testing::SizeIs(1));
}

TEST_F(PreferencesTest, PodAffinityCountsFromBothSides) {
  Run(Pod("cache", 1), "n250");
  EXPECT_EQ(Schedule(Pod("reader", 1, Near("podAffinity", Term("cache")))), "n250");
  Run(Pod("server", 1, Near("podAffinity", Term("client"))), "n260");
  EXPECT_EQ(Schedule(Pod("client", 1)), "n260");

  SetCpus(0, 64);
  ASSERT_EQ(Schedule(Pod("plain", 1), Range(0, 2)), "n0");
  Run(Pod("db", 1, Near("podAntiAffinity", Term("batch"))), "n0");
  EXPECT_EQ(Schedule(Pod("batch", 1), Range(0, 2)), "n1");
  EXPECT_EQ(Schedule(Pod("shy", 1, Near("podAntiAffinity", Term("db"))), Range(0, 2)), "n1");
}

TEST_F(PreferencesTest, ASoftTaintIsAvoidedUnlessItIsTolerated) {
  SetCpus(0, 64);
  PutNode(0, "a", R"("taints":[{"key":"spot","effect":"PreferNoSchedule"}])");
  EXPECT_EQ(Schedule(Pod("plain", 1), Range(0, 2)), "n1");
  EXPECT_EQ(Schedule(Pod("tolerant", 1, R"("tolerations":[{"operator":"Exists"}])"), Range(0, 2)),
            "n0");
}

TEST_F(PreferencesTest, ReplicasSpreadOverNodesAndZonesBeforeAnyIsBoundAndEvenUnderPack) {
  config_.policy.strategy = Strategy::kPack;
  const std::string owners[] = {R"("apiVersion":"apps/v1","kind":"ReplicaSet")",
                                R"("apiVersion":"apps/v1","kind":"StatefulSet")",
                                R"("apiVersion":"example.com/v1","kind":"BehindAService")"};
  for (const std::string& owner : owners) {
    Restart();
    if (owner.find("Service") != std::string::npos)
      cache_->PutService("ns", "web", {{"app", "In", {"web"}}});
    for (int node = 200; node < 220; ++node) PutNode(node, node < 210 ? "b" : "c");
    std::set<int> nodes;
    std::map<int, int> zones;
    for (int pod = 0; pod < 9; ++pod) {
      const int node = std::stoi(Schedule(Replica(owner, pod)).substr(1));
      nodes.insert(node);
      ++zones[node < 200 || node >= 220 ? 0 : node / 10];
    }
    EXPECT_EQ(nodes.size(), 9) << owner;
    EXPECT_THAT(zones, testing::Each(testing::Pair(testing::_, 3))) << owner;
  }
}

TEST_F(PreferencesTest, AJobsPodsArePackedTogether) {
  config_.policy.strategy = Strategy::kPack;
  Restart();
  const std::string job = R"("apiVersion":"batch/v1","kind":"Job")";
  EXPECT_EQ(Schedule(Replica(job, 0)), Schedule(Replica(job, 1)));
}

TEST_F(PreferencesTest, ASoftSpreadConstraintReplacesTheDefaultOnes) {
  PutNode(250, "b");
  const std::string spread = fmt::format(
      R"("topologySpreadConstraints":[{}])",
      Term("web", "topology.kubernetes.io/zone", R"(,"whenUnsatisfiable":"ScheduleAnyway")"));
  int in_b = 0;
  for (int pod = 0; pod < 6; ++pod)
    in_b += Schedule(Pod(fmt::format("web-{}", pod), 1, spread)) == "n250" ? 1 : 0;
  EXPECT_EQ(in_b, 3);
}

TEST_F(PreferencesTest, APodThatWouldRatherBePinnedIsSentToWhereItCanBe) {
  kube::FakeObject pod = Pod("pod", 6);
  pod.annotations["berth.dev/numa-policy"] = "preferred";
  EXPECT_THAT(Filter(pod), testing::SizeIs(1));
  SetCpus(250, 8);
  EXPECT_EQ(Schedule(pod), "n250");
}

TEST_F(PreferencesTest, APreferenceThatBerthCannotEvaluateIsLeftToTheScheduler) {
  Run(Pod("cache", 1), "n50");
  const std::string term = Term("cache", "kubernetes.io/hostname",
                                R"(,"namespaceSelector":{"matchLabels":{"team":"a"}})");
  EXPECT_THAT(Filter(Pod("pod", 1, Near("podAffinity", term))), testing::SizeIs(100));
}

TEST_F(PreferencesTest, AnExplicitShortlistIsKeptAndStillReachesAPreferredNode) {
  config_.policy.shortlist = 7;
  Restart();
  EXPECT_THAT(Filter(Pod("plain", 1)), testing::SizeIs(7));
  EXPECT_THAT(Filter(Pod("near", 1, Likes("n5"))), testing::SizeIs(100));
  EXPECT_EQ(Schedule(Pod("far", 1, Likes("n250"))), "n250");
}

TEST_F(PreferencesTest, APodThatHasLeftNoLongerCounts) {
  Run(Pod("cache", 1), "n250");
  cache_->BeginPodList();
  cache_->EndPodList();
  EXPECT_THAT(Filter(Pod("reader", 1, Near("podAffinity", Term("cache")))), testing::SizeIs(1));
}

}  // namespace
}  // namespace berth::extender
