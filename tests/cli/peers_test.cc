#include "tests/cli/answers.h"

namespace berth::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// The nodes a and b are in the zone x, and c is in y. Only a has more than 16 CPUs.
std::string ZonedNodes() {
  std::string yaml;
  for (const auto& [name, zone, cpus] : {std::tuple("a", "x", 64), {"b", "x", 8}, {"c", "y", 4}})
    yaml += NodeText{name, cpus, fmt::format("labels: {{host: {}, zone: {}}}", name, zone)}.Yaml();
  return yaml;
}

std::string Required(const std::string& kind, const std::string& app, const std::string& key,
                     const std::string& more = "") {
  return fmt::format(
      "affinity: {{{}: {{requiredDuringSchedulingIgnoredDuringExecution: [{{labelSelector: "
      "{{matchLabels: {{app: {}}}}}, topologyKey: {}, {}}}]}}}}",
      kind, app, key, more);
}

TEST(Peers, AntiAffinityKeepsReplicasApart) {
  const std::string yaml =
      ZonedNodes() +
      Controller(
          "Deployment",
          {.name = "w", .limits = "cpu: 20", .spec = Required("podAntiAffinity", "w", "zone")},
          "replicas: 2");
  EXPECT_THAT(
      Answers(yaml),
      ElementsAre("a//", HasSubstr("2 node(s) were ruled out by pod anti-affinity, 1 Insuff")));
  EXPECT_THAT(NotesOfPlan(yaml), IsEmpty());
}

TEST(Peers, ABoundPodsAntiAffinityRepelsOnlyThePodsThatItSelects) {
  const std::string yaml =
      ZonedNodes() +
      PodText{.name = "old", .spec = "nodeName: c, " + Required("podAntiAffinity", "w", "host")}
          .Yaml() +
      PodText{.name = "w", .metadata = "labels: {app: w}", .spec = "nodeSelector: {host: c}"}
          .Yaml() +
      PodText{.name = "other", .spec = "nodeSelector: {host: c}"}.Yaml();
  EXPECT_THAT(Answers(yaml), ElementsAre(HasSubstr("1 node(s) were ruled out by pod anti"), "c//"));
  EXPECT_THAT(ExplanationOf("w", yaml), HasSubstr("1 node(s) were ruled out by pod anti-affinity"));
  EXPECT_THAT(ExplanationOf("w", yaml), Not(HasSubstr("would not help")));
}

TEST(Peers, AffinityFollowsAPodThatComesLaterInTheInput) {
  const std::string follower =
      ZonedNodes() + PodText{.spec = Required("podAffinity", "db", "host")}.Yaml();
  EXPECT_THAT(Answers(follower), ElementsAre(HasSubstr("affinity to other pods")));
  EXPECT_THAT(Answers(follower +
                      Controller("Deployment", {.name = "db", .spec = "nodeSelector: {host: c}"})),
              ElementsAre("c//", "c//"));
}

TEST(Peers, ANamespaceSelectorGoesByTheNamespacesLabels) {
  const std::string yaml =
      ZonedNodes() +
      PodText{.name = "old", .metadata = "namespace: shop, labels: {app: w}", .spec = "nodeName: a"}
          .Yaml() +
      PodText{.limits = "cpu: 20",
              .spec = Required("podAntiAffinity", "w", "zone",
                               "namespaceSelector: {matchLabels: {team: t}}")}
          .Yaml();
  EXPECT_THAT(
      Answers(yaml + Document("kind: Namespace, metadata: {name: shop, labels: {team: t}}")),
      ElementsAre(HasSubstr("2 node(s) were ruled out by pod anti-affinity")));
  EXPECT_THAT(Answers(yaml), ElementsAre("a//"));
  EXPECT_THAT(NotesOfPlan(yaml), ElementsAre(HasSubstr("to have no labels: default, shop")));
}

TEST(Peers, SpreadBoundsTheSkew) {
  const std::string spread =
      "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: "
      "DoNotSchedule, labelSelector: {matchLabels: {app: w}}}]";
  EXPECT_THAT(Answers(ZonedNodes() + Controller("Deployment",
                                                {.name = "w", .limits = "cpu: 20", .spec = spread},
                                                "replicas: 2")),
              ElementsAre("a//", HasSubstr("2 node(s) did not match the pod's topology spread")));
}

TEST(Peers, AHostPortIsTakenOnceForEachProtocol) {
  const auto pod = [](const std::string& name, const std::string& protocol) {
    return Document(
        fmt::format("kind: Pod, metadata: {{name: {}}}, spec: {{containers: [{{ports: "
                    "[{{hostPort: 53, protocol: {}}}]}}]}}",
                    name, protocol));
  };
  EXPECT_THAT(Answers(NodeText().Yaml() + pod("p", "TCP") + pod("q", "TCP") + pod("r", "UDP")),
              ElementsAre("n//", HasSubstr("host port in use"), "n//"));
}

}  // namespace
}  // namespace berth::cli
