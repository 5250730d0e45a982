#include "cli/plan/plan.h"

#include <fmt/format.h>

#include <random>

#include "absl/strings/str_replace.h"
#include "cli/plan/refusal_counter.h"
#include "support/yaml.h"
#include "tests/cli/answers.h"

namespace berth::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

PodText Pinned(const std::string& name, int cpus) {
  return {name, fmt::format("cpu: {}, berth.dev/numa: 1", cpus)};
}

TEST(Plan, EarlierPodsTakeRoomAndFreeCpusOfTwoNumaNodesDoNotAddUp) {
  EXPECT_THAT(Answers(NodeText().Yaml() + Pinned("a", 3).Yaml() + Pinned("b", 3).Yaml() +
                      Pinned("c", 2).Yaml() + Pinned("d", 1).Yaml()),
              ElementsAre("n/0/", "n/1/",
                          HasSubstr("1 node(s) had no NUMA node with room for 2 cpu"), "n/0/"));
}

TEST(Plan, BoundPodsCountWhereverTheyStandAndEndedPodsDoNot) {
  PodText bound = Pinned("bound", 4);
  bound.spec = "nodeName: n";
  bound.metadata = R"(annotations: {berth.dev/placement: '{"numaNodes":[0]}'})";
  const std::string start = NodeText().Yaml() + Pinned("p", 4).Yaml();
  EXPECT_THAT(Answers(start + bound.Yaml()), ElementsAre("n/1/"));
  bound.status = "phase: Succeeded";
  EXPECT_THAT(
      Answers(start + bound.Yaml() + PodText{.name = "failed", .status = "phase: Failed"}.Yaml()),
      ElementsAre("n/0/"));
}

TEST(Plan, APodBesideADeviceShowsEachNumaNodeThatItCanGet) {
  const std::string node = absl::StrReplaceAll(
      NodeText().Yaml(), {{"pods: 110", "pods: 110, example.com/gpu: 2"},
                          {"cpus: ", "kubelet: {example.com/gpu: {total: 1, free: 1}}, cpus: "}});
  const PodText pod{.limits = "cpu: 1, example.com/gpu: 1",
                    .metadata = "annotations: {berth.dev/near: example.com/gpu}"};
  ClusterSnapshot cluster = ClusterOf(node + pod.Yaml());
  Notes notes;
  const std::vector<Planned> plan = Plan(cluster, notes);
  EXPECT_THAT(PlanAsText(plan), HasSubstr("0 or 1"));
  EXPECT_THAT(PlanAsJson(plan), HasSubstr(R"("numaNodes":[],"possibleNumaNodes":[0,1])"));

  // Each takes most of one NUMA node.
  PodText large = pod;
  large.limits = "cpu: 3, example.com/gpu: 1";
  std::string yaml = node + large.Yaml();
  large.name = "second";
  cluster = ClusterOf(yaml + large.Yaml());
  EXPECT_THAT(PlanAsJson(Plan(cluster, notes)), HasSubstr(R"("possibleNumaNodes":[1])"));
}

TEST(Plan, StrategiesDiffer) {
  const std::string yaml =
      NodeText{"a"}.Yaml() + NodeText{"b"}.Yaml() + Pinned("p", 1).Yaml() + Pinned("q", 1).Yaml();
  EXPECT_THAT(Answers(yaml, Strategy::kSpread), ElementsAre("a/0/", "b/0/"));
  EXPECT_THAT(Answers(yaml, Strategy::kPack), ElementsAre("a/0/", "a/0/"));
}

TEST(Plan, RefusalsHaveReasons) {
  const std::pair<const char*, const char*> cases[] = {
      {"cpu: 9", "Insufficient cpu"},
      {"nvidia.com/gpu: 1", "Insufficient nvidia.com/gpu"},
      {"berth.dev/numa: 3", "fewer than 3 NUMA"},
      {"berth.dev/numa: 0", "berth.dev/numa"},
      {"memory: 99Ei", "99Ei"},
  };
  for (const auto& [limits, reason] : cases) {
    EXPECT_THAT(Answers(NodeText().Yaml() + PodText{.limits = limits}.Yaml()),
                ElementsAre(HasSubstr(reason)));
  }
  EXPECT_THAT(Answers(PodText().Yaml()), ElementsAre("there are no nodes"));
}

TEST(Plan, RespectsSelectorsAffinityTaintsAndCordons) {
  const auto affinity = [](const std::string& terms) {
    return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
           "{nodeSelectorTerms: [" +
           terms + "]}}}";
  };
  const std::string taint = "taints: [{key: k, value: v, effect: NoSchedule}]";
  const std::string level = "taints: [{key: k, value: '10', effect: NoSchedule}]";
  const struct {
    std::string node;
    std::string pod;
    std::string answer;
  } cases[] = {
      {"", "nodeSelector: {pool: data}", "n//"},
      {"", "nodeSelector: {pool: web}", "node selector"},
      {"", affinity("{matchExpressions: [{key: pool, operator: NotIn, values: [data]}]}"),
       "affinity"},
      {"", affinity("{}, {matchFields: [{key: metadata.name, operator: In, values: [n]}]}"), "n//"},
      {"", affinity("{}"), "affinity"},
      {taint, "", "taint"},
      {taint, "tolerations: [{key: k, value: v}]", "n//"},
      {taint, "tolerations: [{key: k, value: other}]", "taint"},
      {taint, "tolerations: [{key: k, operator: Exists, effect: NoExecute}]", "taint"},
      {taint, "tolerations: [{operator: Exists}]", "n//"},
      {"taints: [{key: k, effect: PreferNoSchedule}]", "", "n//"},
      {"taints: [{key: berth.dev/not-ready, effect: NoSchedule}]", "", "n//"},
      {"unschedulable: true", "", "unschedulable"},
      {level, "tolerations: [{key: k, operator: Gt, value: '9'}]", "n//"},
      {level, "tolerations: [{key: k, operator: Gt, value: '10'}]", "taint"},
      {level, "tolerations: [{key: k, operator: Gt, value: '09'}]", "taint"},
      {level, "tolerations: [{key: k, operator: Lt, value: '11'}]", "n//"},
      {level, "tolerations: [{key: k, operator: Lt, value: '10'}]", "taint"},
      {taint, "tolerations: [{key: k, operator: Lt, value: v}]", "taint"},
  };
  for (const auto& row : cases) {
    EXPECT_THAT(Answers(NodeText{.metadata = "labels: {pool: data}", .spec = row.node}.Yaml() +
                        PodText{.spec = row.pod}.Yaml()),
                ElementsAre(HasSubstr(row.answer)))
        << row.node << " " << row.pod;
  }
}

TEST(Plan, SaysWhatItDidNotEvaluate) {
  ClusterSnapshot cluster = ClusterOf(PodText{.spec = "schedulingGates: [{name: g}]"}.Yaml());
  Notes notes;
  Plan(cluster, notes);
  EXPECT_THAT(notes, ElementsAre("did not evaluate scheduling gates, for default/p"));
}

TEST(Plan, EachReplicaOfAStatefulSetTakesALocalVolumeAndItsNumaNode) {
  std::string yaml = NodeText{.status = "volumes: {small: b, large: a}"}.Yaml();
  for (const auto& [name, size] : {std::pair("small", "1Gi"), std::pair("large", "2Gi")}) {
    yaml += fmt::format(
        "---\n{{kind: PersistentVolume, metadata: {{name: {}}}, spec: {{storageClassName: local, "
        "capacity: {{storage: {}}}, local: {{path: /mnt/x}}}}}}\n",
        name, size);
  }
  const std::string set = R"(---
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 3
  volumeClaimTemplates:
  - {metadata: {name: data}, spec: {storageClassName: local, resources: {requests: {storage: 1Gi}}}}
  template:
    metadata: {annotations: {berth.dev/volumes: data}}
    spec: )" + PodText{.limits = "berth.dev/numa: 1, berth.dev/disk-bandwidth: 100M"}.Spec();
  EXPECT_THAT(Answers(NodeText{"bare", 8}.Yaml() + yaml + set),
              ElementsAre("n/1/b", "n/0/a", HasSubstr("2 node(s) had no free local volume")));

  ClusterSnapshot on_demand = ClusterOf(NodeText().Yaml() + set);
  Notes notes;
  EXPECT_NE(Plan(on_demand, notes).at(2).node_info, nullptr);
  EXPECT_THAT(notes.back(), HasSubstr("charged no disk"));
}

TEST(Plan, AClusterThatIsSampledStillFindsTheOneNodeThatFitsAndStillPacks) {
  std::string yaml;
  for (int i = 0; i < 40; ++i) yaml += NodeText{fmt::format("n{}", i), i == 17 ? 8 : 4}.Yaml();
  for (const char* name : {"a", "b", "c"}) yaml += PodText{name}.Yaml();
  ClusterSnapshot cluster = ClusterOf(yaml + Pinned("large", 8).Yaml(),
                                      {.policy = {.strategy = Strategy::kPack, .shortlist = 2}});
  Notes notes;
  const std::vector<Planned> plan = Plan(cluster, notes);
  EXPECT_EQ(plan.at(1).node_info, plan.at(0).node_info);
  EXPECT_EQ(plan.at(2).node_info, plan.at(0).node_info);
  EXPECT_EQ(plan.at(3).node_info, cluster.FindNode("n17"));
}

TEST(Plan, TheSchedulersSampleStillFindsTheOneNodeThatFits) {
  std::string yaml;
  for (int i = 100; i < 220; ++i) yaml += NodeText{fmt::format("n{}", i), i == 217 ? 5 : 4}.Yaml();
  EXPECT_THAT(Answers(yaml + Pinned("large", 5).Yaml()), ElementsAre("n217/0/"));
}

TEST(RefusalCounter, GivesTheReasonsThatAskingEveryNodeGives) {
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  std::string yaml;
  for (int i = 0; i < 6; ++i) {
    yaml += NodeText{.name = fmt::format("n{}", i),
                     .cpus = 3 + i,
                     .spec = i == 1 ? "unschedulable: true" : "",
                     .status = i == 2 ? "mode: observe" : "",
                     .external = std::to_string(i % 3)}
                .Yaml();
  }
  for (int i = 0; i < 1000; ++i) {
    std::string limits = fmt::format("cpu: {}m, memory: {}Gi", 1 + below(12'000), 1 + below(24));
    if (const int count = below(3)) limits += fmt::format(", berth.dev/numa: {}", count);
    if (const int count = below(3)) {
      limits += fmt::format(", berth.dev/disk: {}, berth.dev/disk-bandwidth: {}M", count,
                            10 + below(1500));
    }
    yaml += PodText{.name = fmt::format("p{}", i),
                    .limits = limits,
                    .spec = below(4) == 0 ? "priority: 2000000" : ""}
                .Yaml();
  }
  ClusterSnapshot cluster = ClusterOf(yaml);
  RefusalCounter counter(cluster);
  int from_tables = 0;
  for (PodInfo& entry : cluster.pods) {
    entry.pod.demand.numa_preferred = entry.pod.demand.NeedsPools() && below(8) == 0;
    const auto fitting = std::ranges::find_if(cluster.nodes, [&](const NodeInfo& info) {
      return std::holds_alternative<Score>(cluster.Filter(info, entry));
    });
    const auto reasons = counter.CountIfKnownToFitNowhere(entry);
    if (fitting != cluster.nodes.end()) {
      ASSERT_FALSE(reasons) << entry.pod.name;
      if (below(20) != 0) continue;
      const Demand& demand = entry.pod.demand;
      fitting->node.Charge(demand, std::get<Fit>(Place(fitting->node, demand, {})).placement);
      counter.NodeChanged(fitting - cluster.nodes.begin());
      continue;
    }
    from_tables += reasons.has_value();
    ASSERT_EQ(reasons ? *reasons : counter.Count(entry), cluster.CountRefusals(entry))
        << entry.pod.name;
  }
  EXPECT_GT(from_tables, 300);
}

TEST(Plan, AReplicaIsRefusedLikeTheOneBeforeItButAnotherPodIsNot) {
  EXPECT_THAT(Answers(NodeText().Yaml() + Pinned("a", 5).Yaml() + Pinned("b", 5).Yaml() +
                      Pinned("c", 4).Yaml()),
              ElementsAre(HasSubstr("5 cpu"), HasSubstr("5 cpu"), "n/0/"));
}

TEST(Plan, AForgottenSuffixIsRefusedWithTheFixEvenWhereNoNodeHasRoom) {
  EXPECT_THAT(Answers(NodeText().Yaml() +
                      PodText{.limits = "cpu: 99, berth.dev/disk-bandwidth: 200"}.Yaml()),
              ElementsAre(HasSubstr("did you mean 200M?")));
}

TEST(Plan, YamlThatIsWrittenInPartsIsOneList) {
  const kube::Pod pod{.ns = "default", .name = "p"};
  for (const std::size_t count : {0, 1000, 1001}) {
    const std::vector<Planned> plan(count, {.pod = &pod, .reason = "full"});
    EXPECT_TRUE(PlanAsYaml(plan) == JsonToYaml(PlanAsJson(plan))) << count;
  }
}

TEST(Plan, NotesEachWarningOnceWithItsPods) {
  const std::string misspelt = "annotations: {berth.dev/volume: data}";
  ClusterSnapshot cluster = ClusterOf(PodText{.name = "a", .metadata = misspelt}.Yaml() +
                                      PodText{.name = "b", .metadata = misspelt}.Yaml());
  Notes notes;
  Plan(cluster, notes);
  EXPECT_THAT(notes, ElementsAre("default/a, default/b: Berth ignores the annotation "
                                 "\"berth.dev/volume\"; did you mean berth.dev/volumes?"));
}

}  // namespace
}  // namespace berth::cli
