// What the three commands say about victims, held room and broken reservations.
#include "cli/explain/explain.h"
#include "cli/plan/plan.h"
#include "cli/top/top.h"
#include "tests/cli/objects.h"

namespace berth::cli {
namespace {

using testing::HasSubstr;
using testing::Not;

PodText Counted(const std::string& name, int cpus, const std::string& spec) {
  return {name, fmt::format("cpu: {}", cpus),
          "uid: " + name + ", labels: {app: all}, annotations: {berth.dev/numa-count: '1'}", spec};
}
std::string RunningOn(int numa, const std::string& name, int cpus, int priority) {
  PodText pod = Counted(name, cpus, fmt::format("nodeName: n, priority: {}", priority));
  pod.metadata.insert(pod.metadata.size() - 1,
                      fmt::format(R"(, berth.dev/placement: '{{"numaNodes":[{}]}}')", numa));
  pod.status = "phase: Running";
  return pod.Yaml();
}
// Each NUMA node has 1 of its 4 CPUs free.
std::string Crowded() {
  return NodeText().Yaml() + RunningOn(0, "a", 2, 5) + RunningOn(0, "b", 1, 1) +
         RunningOn(1, "c", 3, 10);
}
std::string Explained(const std::string& yaml, const std::string& name = "p") {
  const ClusterSnapshot cluster = ClusterOf(yaml);
  return Explain(cluster, FindPod(cluster, "", name).value());
}

TEST(Remedies, ExplainNamesTheVictimsOrSaysWhyThereAreNone) {
  const std::string budget =
      "\n---\n{kind: PodDisruptionBudget, metadata: {name: b}, spec: {selector: {matchLabels: "
      "{app: all}}}, status: {disruptionsAllowed: 0}}";
  const std::string urgent = "\n---\n{kind: PriorityClass, metadata: {name: urgent}, value: 100}";
  const std::pair<std::string, std::string> cases[] = {
      {Counted("p", 3, "priority: 100").Yaml(),
       "It would preempt these pods, to make room on NUMA node 0 of n:\n  default/a (priority "
       "5)\n"},
      {Counted("p", 2, "priorityClassName: urgent").Yaml() + urgent,
       "of n:\n  default/b (priority 1)\n"},
      {Counted("p", 4, "priority: 1").Yaml(),
       "It can preempt nothing: no node that it can use has a pod of priority below 1.\n"
       "It would fit NUMA node 1 of n if these pods moved or ended:\n  default/c (priority 10)\n"},
      {Counted("p", 4, "priority: 5").Yaml(), "even without its pods of priority below 5"},
      {Counted("p", 3, "priority: 100, preemptionPolicy: Never").Yaml(),
       "nothing: its preemptionPolicy is Never"},
      {Counted("p", 3, "priority: 100").Yaml() + budget, "nothing: PodDisruptionBudgets protect"},
      {Counted("p", 3, "priority: 100, nodeSelector: {pool: other}").Yaml(),
       "no node that it can use"},
      {Counted("p", 5, "priority: 100").Yaml(), "Moving other pods would not help either"},
      {Counted("p", 5, "").Yaml(), "It asks for cpu: 5, berth.dev/numa-count: 1."},
  };
  for (const auto& [more, text] : cases) EXPECT_THAT(Explained(Crowded() + more), HasSubstr(text));
}

TEST(Remedies, PlanPreemptsOnlyWhenAskedAndUsesEachVictimOnce) {
  const std::string yaml = Crowded() + Counted("low", 3, "priority: 20").Yaml() +
                           Counted("high", 3, "priority: 30").Yaml() +
                           Counted("last", 3, "priority: 15").Yaml();
  Notes notes;
  ClusterSnapshot plain = ClusterOf(yaml);
  EXPECT_THAT(PlanAsText(Plan(plain, notes)), HasSubstr("0 placed, 3 refused.\n"));
  ClusterSnapshot cluster = ClusterOf(yaml);
  const std::vector<Planned> plan = Plan(cluster, notes, /*preempt=*/true);
  EXPECT_THAT(PlanAsText(plan),
              testing::ContainsRegex(
                  "high +n +0 +-\n  preempts default/a \\(priority 5\\)\n"
                  "low +n +1 +-\n  preempts default/c .*2 placed, 1 refused, 2 preempted"));
  EXPECT_THAT(PlanAsJson(plan),
              HasSubstr(R"("victims":[{"name":"a","namespace":"default","priority":5}])"));
}

TEST(Remedies, HeldRoomIsShownAndKeepsOthersOut) {
  std::string node = NodeText().Yaml() + RunningOn(1, "c", 4, 10);
  const std::string berth = "kind: NodeBerth, metadata: {name: n";
  node.insert(
      node.find(berth) + berth.size(),
      R"(, annotations: {berth.dev/holds: '{"holds":[{"reason":"collecting","namespace":"default","name":"large",)"
      R"("uid":"large","since":"2020-01-01T00:00:00Z","until":"2020-01-01T00:10:00Z","priority":0,)"
      R"("requests":{"cpu":"4"},"numaSlots":[0],"placement":{"numaNodes":[0]}}]}'})");
  const std::string yaml = node + Counted("p", 1, "").Yaml() + Counted("large", 4, "").Yaml();
  const std::string hold =
      "4 cpu on NUMA node 0, for default/large, which collects room as pods end\n";
  EXPECT_THAT(Explained(yaml), HasSubstr("is held for other pods:\n  n: " + hold));
  EXPECT_THAT(Explained(yaml, "large"), HasSubstr("Room is held for it:\n  n: " + hold));

  ClusterSnapshot cluster = ClusterOf(yaml);
  const std::vector<NodeView> views = ViewNodes(cluster, {}).value();
  EXPECT_THAT(PoolsAsText(views, {}), HasSubstr("held: " + hold));
  EXPECT_THAT(TopAsJson(views),
              HasSubstr(R"("holds":[{"reason":"collecting","namespace":"default","pod":"large")"));
  Notes notes;
  EXPECT_THAT(PlanAsText(Plan(cluster, notes)),
              testing::ContainsRegex("p +refused: .*held.*\nlarge +n +0"));
  EXPECT_TRUE(ClusterOf(yaml, {}, kube::ParseTime("2020-01-01T00:10:01Z")).nodes[0].holds.empty());
}

TEST(Remedies, ABrokenReservationIsNotCalledInForce) {
  const std::string yaml =
      NodeText{
          .status =
              "placements: {p: {numaNodes: [0]}, spared: {numaNodes: [1]}}, "
              "shortfalls: [{scope: numa, pool: '0', resource: cpu, reserved: 3, available: 1}]",
          .external = "3"}
          .Yaml() +
      RunningOn(0, "p", 3, 0) + RunningOn(1, "spared", 3, 0);
  EXPECT_THAT(
      Explained(yaml),
      testing::AllOf(HasSubstr("broken: NUMA node 0 has 1 of cpu left for pods that reserved 3"),
                     Not(HasSubstr("in force"))));
  EXPECT_THAT(Explained(yaml, "spared"), HasSubstr("in force"));
  EXPECT_THAT(Explained(Crowded(), "a"), HasSubstr("has not confirmed the pin"));
}

}  // namespace
}  // namespace berth::cli
