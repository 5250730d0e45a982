#include "tests/cli/answers.h"

namespace berth::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> WaitingNames(const std::string& yaml) {
  std::vector<std::string> names;
  for (const PodInfo& entry : ClusterOf(yaml).pods) {
    if (entry.IsWaiting()) names.push_back(entry.pod.name);
  }
  return names;
}

std::string OwnedBy(const std::string& version, const std::string& kind, const std::string& name) {
  return fmt::format("ownerReferences: [{{apiVersion: {}, kind: {}, name: {}, controller: true}}]",
                     version, kind, name);
}

std::string RunningOn(const std::string& node, const std::string& metadata) {
  return PodText{
      .name = "old", .metadata = "labels: {app: w}, " + metadata, .spec = "nodeName: " + node}
      .Yaml();
}

TEST(Workloads, APodIsAReplicaOnlyOfItsOwner) {
  const std::string web = Controller("Deployment", {"w"}, "replicas: 2");
  const std::string of_set = RunningOn("n", OwnedBy("apps/v1", "ReplicaSet", "w-5d8f"));
  const auto set_of = [](const std::string& owner) {
    return Controller("ReplicaSet", {"w-5d8f"}, "replicas: 2", owner);
  };
  const std::pair<std::string, std::size_t> cases[] = {
      {web + RunningOn("n", ""), 2},
      {web + RunningOn("n", OwnedBy("batch/v1", "Job", "w-migrate")), 2},
      {web + RunningOn("n", OwnedBy("apps/v1", "ReplicaSet", "w-canary-5d8f")), 2},
      {web + of_set, 1},
      {web + of_set + set_of(OwnedBy("apps/v1", "Deployment", "w")), 1},
      {of_set + set_of(OwnedBy("apps/v1", "Deployment", "w")), 1},
      {set_of(OwnedBy("example.com/v1", "Rollout", "w")), 2},
      {Controller("ReplicationController", {"w"}, "replicas: 3") +
           RunningOn("n", OwnedBy("v1", "ReplicationController", "w")),
       2},
  };
  for (const auto& [yaml, missing] : cases) EXPECT_EQ(WaitingNames(yaml).size(), missing) << yaml;
}

TEST(Workloads, ACronJobCountsAsOneRun) {
  const auto cron = [](const std::string& spec) {
    return Document(fmt::format(
        "kind: CronJob, metadata: {{name: w}}, spec: {{jobTemplate: {{spec: {{parallelism: 2, "
        "template: {{spec: {}}}}}}}, {}}}",
        PodText().Spec(), spec));
  };
  EXPECT_THAT(WaitingNames(cron("")), ElementsAre("w-0", "w-1"));
  EXPECT_THAT(WaitingNames(cron("") + RunningOn("n", OwnedBy("batch/v1", "Job", "w-2900"))),
              ElementsAre("w-1"));
  EXPECT_THAT(WaitingNames(cron("") +
                           Controller("Job", {"w-2900"}, "", OwnedBy("batch/v1", "CronJob", "w"))),
              ElementsAre("w-2900-0"));
  EXPECT_THAT(WaitingNames(cron("suspend: true")), IsEmpty());
  EXPECT_THAT(NotesOfPlan(cron("suspend: true")),
              ElementsAre(HasSubstr("CronJob default/w wants no pods")));
}

TEST(Workloads, ADaemonSetWantsAPodOnEachNodeThatItsControllerAllows) {
  const auto tainted = [](const std::string& name, const std::string& key) {
    return NodeText{.name = name, .spec = "taints: [{key: " + key + ", effect: NoSchedule}]"}
        .Yaml();
  };
  const std::string nodes = NodeText{"a"}.Yaml() +
                            NodeText{.name = "b", .spec = "unschedulable: true"}.Yaml() +
                            tainted("c", "node.kubernetes.io/disk-pressure") + tainted("d", "gpu") +
                            tainted("e", "node.kubernetes.io/network-unavailable");
  EXPECT_THAT(WaitingNames(nodes + Controller("DaemonSet", {"w"})),
              ElementsAre("w-a", "w-b", "w-c"));
  EXPECT_THAT(
      WaitingNames(nodes + Controller("DaemonSet", {.name = "w", .spec = "hostNetwork: true"}) +
                   RunningOn("b", OwnedBy("apps/v1", "DaemonSet", "w"))),
      ElementsAre("w-a", "w-c", "w-e"));
}

TEST(Workloads, DaemonSetsTakeRoomFirstAndOnlyOnTheirOwnNode) {
  const std::string yaml = NodeText{"a"}.Yaml() + NodeText{"b", 1}.Yaml() +
                           PodText{"p", "cpu: 6"}.Yaml() + Controller("DaemonSet", {"w", "cpu: 3"});
  EXPECT_THAT(Answers(yaml), ElementsAre("a//", "0/1 nodes are available: 1 Insufficient cpu",
                                         "0/2 nodes are available: 2 Insufficient cpu"));
  EXPECT_THAT(ExplanationOf("p", yaml), HasSubstr("It fits 0 of 2 nodes"));
  EXPECT_THAT(ExplanationOf("w-a", yaml), HasSubstr("It fits 1 of 1 nodes: a."));
}

TEST(Workloads, ATemplateThatNamesANodeSendsItsPodsThere) {
  const std::string set = Controller(
      "Deployment", {.name = "w", .limits = "cpu: 5", .spec = "nodeName: b"}, "replicas: 2");
  EXPECT_THAT(Answers(NodeText{"a"}.Yaml() +
                      NodeText{.name = "b", .spec = "unschedulable: true"}.Yaml() + set),
              ElementsAre("b//", HasSubstr("Insufficient cpu")));
  EXPECT_EQ(Answers(NodeText{"a"}.Yaml() + set).at(0), "there is no Node named b");
}

TEST(Workloads, ReplicasShareTheirTemplate) {
  const ClusterSnapshot cluster = ClusterOf(Controller(
      "StatefulSet", {"w"}, "replicas: 2, volumeClaimTemplates: [{metadata: {name: d}}]"));
  EXPECT_EQ(&cluster.pods.at(0).Spec(), &cluster.pods.at(1).Spec());
  EXPECT_THAT(cluster.pods.at(1).labels, IsEmpty());
  EXPECT_THAT(cluster.volumes.claims, IsEmpty());
}

}  // namespace
}  // namespace berth::cli
