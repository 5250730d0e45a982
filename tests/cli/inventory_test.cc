#include "cli/input/label_selector.h"
#include "cli/plan/plan.h"
#include "support/yaml.h"
#include "tests/cli/objects.h"

namespace berth::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string PodKeys(const std::vector<PodInfo>& pods) {
  std::string keys;
  for (const PodInfo& entry : pods) keys += (keys.empty() ? "" : " ") + entry.pod.Key();
  return keys;
}

std::string WorkloadYaml(const std::string& kind, const std::string& spec,
                         const std::string& status = "") {
  return fmt::format(
      "\n---\n{{kind: {}, metadata: {{name: w}}, status: {{{}}}, spec: {{template: {{spec: {}}}, "
      "selector: {{matchLabels: {{app: w}}}}, {}}}}}\n",
      kind, status, PodText().Spec(), spec);
}

TEST(Inventory, ReadsPodsInTheOrderGiven) {
  const std::string spec = PodText().Spec();
  const std::string own = PodText{.name = "w-1", .metadata = "labels: {app: w}"}.Yaml();
  const std::pair<std::string, std::string> cases[] = {
      {PodText{"b"}.Yaml() + "---\n# nothing\n" + PodText{"a"}.Yaml(), "default/b default/a"},
      {"{kind: List, items: [{kind: Pod, metadata: {name: a}, spec: " + spec + "}]}", "default/a"},
      {"{kind: PodList, items: [{metadata: {name: a, namespace: x}, spec: " + spec + "}]}", "x/a"},
      {"{kind: List, items: null}", ""},
      {"{kind: Pod, metadata: {generateName: job-}, spec: " + spec + "}", "default/job-0"},
      {WorkloadYaml("Deployment", ""), "default/w-0"},
      {PodText{"a"}.Yaml() + WorkloadYaml("Deployment", "replicas: 2") + PodText{"b"}.Yaml(),
       "default/a default/w-0 default/w-1 default/b"},
      {own + WorkloadYaml("ReplicaSet", "replicas: 1"), "default/w-1"},
      {PodText().Yaml() + PodText().Yaml(), "default/p"},
      {"{kind: List, items: [null]}", ""},
      {WorkloadYaml("Deployment", "replicas: 5, replicas: 0x2"), "default/w-0 default/w-1"},
      {own + WorkloadYaml("StatefulSet", "replicas: 3"), "default/w-1 default/w-0 default/w-2"},
      {WorkloadYaml("StatefulSet", "ordinals: {start: 5}"), "default/w-5"},
      {WorkloadYaml("Job", "parallelism: 2, completions: 9"), "default/w-0 default/w-1"},
      {WorkloadYaml("Job", "parallelism: 5, completions: 9", "succeeded: 8"), "default/w-0"},
      {WorkloadYaml("Job", "suspend: true"), ""},
      {WorkloadYaml("Job", "", "conditions: [{type: Complete, status: 'True'}]"), ""},
  };
  for (const auto& [yaml, keys] : cases) {
    Notes notes;
    const auto contents = Read(yaml, notes);
    ASSERT_TRUE(contents.ok()) << contents.status() << yaml;
    EXPECT_EQ(PodKeys(contents->pods), keys) << yaml;
  }
}

TEST(Inventory, BadInputIsNamed) {
  const std::string pod = "{kind: Pod, metadata: {name: p}, spec: ";
  const std::pair<std::string, std::string> cases[] = {
      {"just words", "it has no kind"},
      {"{kind: List, items: [{metadata: {name: a}}]}", "item 1: not a Kubernetes object"},
      {"{kind: List, items: 3}", "items must be a list"},
      {"{kind: pod}", "kind \"pod\" is spelt Pod"},
      {"{kind: Node.}", "more than letters and digits"},
      {"{kind: Node}", "a Node has no metadata.name"},
      {PodText().Yaml() + "---\n{kind: Daemonset, apiVersion: apps/v1}",
       "document 2: kind \"Daemonset\" is spelt DaemonSet"},
      {PodText{.spec = "nodeSelector: fast"}.Yaml(), "nodeSelector must be a map"},
      {PodText{.spec = "tolerations: [{operator: exists}]"}.Yaml(), "\"exists\" is not one of"},
      {WorkloadYaml("Deployment", "replica: 3"), "is spelt replicas"},
      {"{kind: ResourceQuota, metadata: {name: q}, spec: {hard: {cpu: lots}}}", "spec.hard: cpu"},
      {PodText{.limits = "memory: 1GB"}.Yaml(),
       "Pod default/p: containers[0].resources: limits: memory"},
      {PodText{.limits = "berth.dev/disk-bandwidth: 200m"}.Yaml(),
       "\"200m\" is not a whole number"},
      {PodText{.spec = "resources: {limits: {berth.dev/numa: 1}}"}.Yaml(),
       "berth.dev/numa goes under a container's"},
      {pod + "{}}", "it has no containers"},
      {pod + "{containers: {name: c}}}", "containers must be a list"},
      {pod + "{containers: [{resources: {request: {cpu: 1}}}]}}", "unknown key \"request\""},
      {pod + "{containers: [{limits: {cpu: 1}}]}}", "go under resources"},
      {"{kind: Node, metadata: {name: n}, status: {allocatable: {cpu: many}}}",
       "Node n: status.allocatable: cpu"},
      {WorkloadYaml("Deployment", "replicas: -1"), "replicas: \"-1\" is not a count"},
      {WorkloadYaml("Deployment", "replicas: 150001"), "the limit of 150000"},
  };
  for (const auto& [yaml, error] : cases) {
    Notes notes;
    EXPECT_THAT(Message(Read(yaml, notes).status()), HasSubstr(error)) << yaml;
  }
}

TEST(Inventory, SaysWhatItPassesOver) {
  Notes notes;
  const auto contents = Read(
      "{kind: Service}\n---\n{kind: NodeBerth, metadata: {name: lone}}\n---\n"
      "{kind: Job, apiVersion: batch.volcano.sh/v1alpha1}" +
          PodText{.spec = "nodeName: gone"}.Yaml(),
      notes);
  ASSERT_TRUE(contents.ok()) << contents.status();
  BuildSnapshot(*contents, {}, std::nullopt, notes);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("kind Job"), HasSubstr("kind Service"),
                                 HasSubstr("unknown Node: default/p"), HasSubstr("name: lone")));
}

TEST(Inventory, KnowsAKindByItsGroupToo) {
  Notes notes;
  const auto contents = Read(NodeText().Yaml() + R"(
--- {kind: Node, apiVersion: storage.example.com/v1, metadata: {name: n}}
--- {kind: NodeList, apiVersion: storage.example.com/v1, items: [{metadata: {name: m}}]}
--- {kind: pod, apiVersion: example.com/v1}
--- {kind: AllowList, apiVersion: example.com/v1})",
                             notes);
  ASSERT_TRUE(contents.ok()) << contents.status();
  ASSERT_EQ(contents->nodes.size(), 1);
  EXPECT_EQ(contents->nodes.at("n").facts.allocatable[kCpu], 8000);
  EXPECT_THAT(notes, ElementsAre("passed over 1 object(s) of kind AllowList",
                                 "passed over 2 object(s) of kind Node (storage.example.com/v1)",
                                 "passed over 1 object(s) of kind pod"));
}

TEST(Inventory, TheLastOfARepeatedKeyOrObjectCountsWithANote) {
  const std::pair<std::string, std::string> cases[] = {
      {PodText{.limits = "cpu: 1, cpu: 2, memory: 1, memory: 1"}.Yaml(),
       R"(took the last value of each repeated key in the input: "cpu" on line 3)"},
      {R"({"kind": "Pod", "metadata": {"name": "p"},
           "spec": {"containers": [{"resources": {"limits": {"cpu": 1, "cpu": 2}}}]}})",
       R"(took the last value of each repeated key in the input: "cpu")"},
      {PodText().Yaml() + PodText{.limits = "cpu: 2"}.Yaml(),
       "took the last of each object that is given twice: Pod default/p"}};
  for (const auto& [text, note] : cases) {
    Notes notes;
    EXPECT_EQ(Read(text, notes).value().pods.at(0).pod.demand.requests[kCpu], 2000) << text;
    EXPECT_THAT(notes, ElementsAre(note));
  }
}

TEST(Inventory, FilesReplaceTheClustersObjectsAndOneBadReportIsPassedOver) {
  Inventory inventory("shop");
  const auto live = ParseDocuments(
      PodText{.metadata = "namespace: shop", .spec = "nodeName: n"}.Yaml() +
      "---\n{kind: NodeBerth, metadata: {name: n}, status: {resources: {cpu: {physical: x}}}}");
  for (const JsonDocument& document : live.value()) {
    ASSERT_TRUE(inventory.Add(document.root(), Inventory::Origin::kCluster).ok());
  }
  ASSERT_TRUE(inventory.AddText(PodText().Yaml()).ok());
  Notes notes;
  const auto contents = std::move(inventory).Finish(notes);
  EXPECT_EQ(PodKeys(contents->pods), "shop/p");
  EXPECT_TRUE(contents->pods.at(0).IsWaiting());
  EXPECT_THAT(notes, ElementsAre(HasSubstr("passed over NodeBerth n"), HasSubstr("replaces")));
}

TEST(LabelSelector, ReadsWhatKubectlReads) {
  const Labels labels = {{"pool", "data"}, {"example.com/rack", "7"}};
  const std::pair<const char*, bool> cases[] = {{"", true},
                                                {"pool=data", true},
                                                {"pool == web", false},
                                                {"pool!=web", true},
                                                {"zone!=a", true},
                                                {"pool", true},
                                                {"!pool", false},
                                                {"pool in (web, data),!spot", true},
                                                {"pool notin (data)", false},
                                                {"example.com/rack>6", true},
                                                {"example.com/rack<7", false},
                                                {"pool=data,zone", false}};
  for (const auto& [text, matches] : cases) {
    const auto selector = ParseLabelSelector(text);
    ASSERT_TRUE(selector.ok()) << text;
    EXPECT_EQ(AllHold(*selector, labels), matches) << text;
  }
  for (const char* text : {"=a", "a in b", "a in (b", "a=b,", "a b", "a=b=c"}) {
    EXPECT_FALSE(ParseLabelSelector(text).ok()) << text;
  }
}

TEST(Inventory, AMisspellingThatWouldChangeTheAnswerIsRefusedOrNoted) {
  Notes notes;
  EXPECT_THAT(Message(Read(PodText{.spec = "nodeselector: {a: b}"}.Yaml(), notes).status()),
              testing::EndsWith("is spelt nodeSelector"));
  EXPECT_THAT(
      Message(Read("{kind: Pod, metadata: {name: p}, spec: {containers: [{resource: {}}]}}", notes)
                  .status()),
      testing::EndsWith("is spelt resources"));
  const std::string yaml =
      "{kind: Node, metadata: {name: bare}}\n---\n{kind: NodeBerth, metadata: {name: bare}, "
      "status: {numanodes: [], disks: [{id: a, resources: {x.io/y: {physical: 1, externl: 1}}}]}}" +
      PodText{.metadata = "annotations: {berth.dev/numa-polcy: preferred}"}.Yaml();
  ClusterSnapshot cluster = BuildSnapshot(Read(yaml, notes).value(), {}, std::nullopt, notes);
  Plan(cluster, notes);
  EXPECT_THAT(
      notes,
      testing::ElementsAre(
          testing::EndsWith("NodeBerths: \"externl, numanodes\""),
          testing::EndsWith("lists neither: bare"),
          testing::StartsWith("default/p: Berth ignores the annotation \"berth.dev/numa-polcy\"")));
}

}  // namespace
}  // namespace berth::cli
