#include "cli/top/top.h"

#include "absl/strings/str_replace.h"
#include "cli/top/pods.h"
#include "core/text.h"
#include "tests/cli/objects.h"

namespace berth::cli {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string Busy() {
  return NodeText{.external = "1"}.Yaml() +
         PodText{.limits = "cpu: 2, berth.dev/numa: 1",
                 .metadata = R"(annotations: {berth.dev/placement: '{"numaNodes":[0]}'})",
                 .spec = "nodeName: n"}
             .Yaml();
}

TEST(Top, BarsTellRequestedOutsideAndFreeApart) {
  const ClusterSnapshot cluster = ClusterOf(Busy());
  const auto views = ViewNodes(cluster, {}).value();
  EXPECT_THAT(PoolsAsText(views, {}), ContainsRegex("numa 0 +cpu +#{7}~{4}\\.{3} +2 +1 +- +1\n"));
  EXPECT_THAT(NodesAsText(views, {}), ContainsRegex("\nn +##~\\.{4} +5 +4 +\\.{7} +32 GiB +4\n"));
  EXPECT_THAT(PoolsAsText(views, {.terminal = true}), Not(HasSubstr("\x1b")));
  EXPECT_THAT(PoolsAsText(views, {.terminal = true, .colour = true}), HasSubstr("\x1b[34m█"));
}

TEST(Top, JsonHasExactQuantities) {
  const ClusterSnapshot cluster = ClusterOf(Busy());
  EXPECT_THAT(TopAsJson(ViewNodes(cluster, {}).value()),
              HasSubstr(R"({"id":0,"cpus":"0-3","resources":{"cpu":{"physical":"4","capacity":"4",)"
                        R"("requested":"2","external":"1","unreserved":"0","room":"1"})"));
}

TEST(Top, ShowsWhatIsWrongWithANode) {
  const ClusterSnapshot cluster = ClusterOf(
      NodeText{.metadata = "annotations: {berth.dev/cordoned-disks: '/mnt/a/,sdb'}"}.Yaml() +
          PodText{.limits = "cpu: 9", .spec = "nodeName: n"}.Yaml() +
          "---\n{kind: Node, status: {allocatable: {cpu: 2}},"
          " metadata: {name: bare, annotations: {berth.dev/cordoned-disks: sdc}}}",
      {}, kube::ParseTime("2020-01-01T03:00:00Z"));
  const std::string text = PoolsAsText(ViewNodes(cluster, {}).value(), {});
  EXPECT_THAT(text, HasSubstr("bare\n  ! it has no report"));
  EXPECT_THAT(text, HasSubstr("n\n  ! its report is 3h old\n  ! disk /mnt/a is cordoned\n"));
  EXPECT_THAT(text, HasSubstr("names sdb, which is no disk here"));
  EXPECT_THAT(text, Not(HasSubstr("sdc"))) << "without a report, the node's disks are unknown";
  EXPECT_THAT(text, ContainsRegex("cpu +!{14} +9 +- +- +-1\n"));
  EXPECT_THAT(text, ContainsRegex("/mnt/a +slots .* closed\n"));
}

TEST(Top, FiltersAndSorts) {
  const ClusterSnapshot cluster =
      ClusterOf(Busy() + NodeText{"a", 4, "labels: {pool: data}"}.Yaml());
  const auto names = [&](const NodeFilter& filter) {
    const auto views = ViewNodes(cluster, filter);
    std::string all = Message(views.status());
    for (const NodeView& view : views.value_or(std::vector<NodeView>()))
      all += view.node_info->object.name;
    return all;
  };
  EXPECT_EQ(names({}), "an");
  EXPECT_EQ(names({.fullest_first = kCpu}), "na");
  EXPECT_EQ(names({.labels = {{"pool", "Exists"}}}), "a");
  EXPECT_EQ(names({.names = {"n"}}), "n");
  EXPECT_EQ(names({.names = {"x"}}), "no node is named x");
}

TEST(Top, FitsEightyColumnsWithManyNodesAndLongNames) {
  ClusterSnapshot cluster = ClusterOf(NodeText{.name = "gke-production-default-pool-6f1c2d3e-x7k2",
                                               .cpus = 96,
                                               .status = "mode: observe",
                                               .external = "12345m"}
                                          .Yaml());
  cluster.nodes.resize(5000, NodeInfo(cluster.nodes.at(0)));
  const auto views = ViewNodes(cluster, {}).value();
  for (const std::string& text : {NodesAsText(views, {}), PoolsAsText({views[0]}, {})}) {
    for (const std::string_view line : Split(text, "\n")) ASSERT_LE(line.size(), 80U) << line;
  }
}

TEST(Top, SaysThatAPluginIsStopping) {
  const ClusterSnapshot cluster = ClusterOf(NodeText{.status = "pluginStopping: true"}.Yaml());
  const auto views = ViewNodes(cluster, {}).value();
  EXPECT_THAT(PoolsAsText(views, {}), HasSubstr("! its Berth plugin is stopping or restarting"));
  EXPECT_THAT(NodesAsText(views, {}), HasSubstr(" stopping\n"));
}

std::string PoolsOf(const std::string& yaml, std::optional<kube::WallTime> now = std::nullopt) {
  const ClusterSnapshot cluster = ClusterOf(yaml, {}, now);
  return PoolsAsText(ViewNodes(cluster, {}).value(), {});
}

TEST(Top, ANodeWithoutAReportStillHasItsFigures) {
  EXPECT_THAT(PoolsOf("{kind: Node, metadata: {name: n}, status: {allocatable: {cpu: 4}}}\n---\n"
                      "{kind: NodeBerth, metadata: {name: n}}" +
                      PodText{.spec = "nodeName: n"}.Yaml()),
              ContainsRegex("whole node +cpu +#{4}\\.{10} +1 +- +- +3\n"));
}

TEST(Top, MarksGuessesKeepsLoadsApartAndGivesNoPoolMoreRoomThanItsNode) {
  const std::string text = PoolsOf(
      absl::StrReplaceAll(
          NodeText().Yaml(),
          {{"{physical: 1G}", "{physical: 1G, assumed: true, external: 100M, unreserved: 200M}"}}) +
      PodText{.limits = "cpu: 7", .spec = "nodeName: n"}.Yaml());
  EXPECT_THAT(text, ContainsRegex("bandwidth\\? +[~.]+ +- +100 MB/s +200 MB/s +700 MB/s\n"));
  EXPECT_THAT(text, HasSubstr("? The capacity is a guess"));
  EXPECT_THAT(text, ContainsRegex("numa 0 +cpu +[~.]+ +- +- +- +1\n"));
  for (const std::string_view line : Split(text, "\n")) EXPECT_LE(line.size(), 80U) << line;
}

TEST(Top, ADeadPluginIsAProblemAndHasNoFreeSlots) {
  const std::string node =
      NodeText{.status = "plugin: {namespace: default, name: plugin, port: 1}"}.Yaml();
  const auto plugin = [](const std::string& ready) {
    return PodText{.name = "plugin",
                   .spec = "nodeName: n",
                   .status = "conditions: [{type: Ready, status: '" + ready + "'}]"}
        .Yaml();
  };
  const auto now = kube::ParseTime("2020-01-01T00:00:10Z");
  EXPECT_THAT(PoolsOf(node + plugin("True"), now), Not(HasSubstr("  ! ")));
  EXPECT_THAT(PoolsOf(node), Not(HasSubstr("  ! "))) << "a file need not list the plugin's pod";
  const std::pair<std::string, const char*> cases[] = {
      {PoolsOf(node + plugin("False"), now), "pod default/plugin is not ready"},
      {PoolsOf(node, now), "pod default/plugin is gone"},
      {PoolsOf(absl::StrReplaceAll(node, {{"numa: 512", "numa: 0"}, {"disk: 4", "disk: 0"}})),
       "the kubelet counts none of its slots"}};
  for (const auto& [text, sign] : cases) {
    EXPECT_THAT(text, HasSubstr(std::string("! its Berth plugin is down: ") + sign));
    EXPECT_THAT(text, ContainsRegex("/mnt/a +slots .* closed\n"));
  }
}

std::string HolderOf(const std::string& name, int numa, const std::string& disk) {
  return PodText{
      .name = name,
      .limits = "cpu: 3, berth.dev/numa: 1, berth.dev/disk: 1, berth.dev/disk-bandwidth: 5M",
      .metadata = fmt::format(
          R"(uid: {}, annotations: {{berth.dev/placement: '{{"numaNodes":[{}],"disks":["{}"]}}'}})",
          name, numa, disk),
      .spec = "nodeName: n"}
      .Yaml();
}

TEST(Top, NamesOverbookedPools) {
  EXPECT_THAT(PoolsOf(NodeText().Yaml() + HolderOf("p", 0, "a") + HolderOf("q", 0, "b")),
              HasSubstr("n\n  ! NUMA node 0 is overbooked by 2 cpu\n  whole node"));
}

TEST(TopPods, ListsWhoHoldsADiskOrANumaNode) {
  const ClusterSnapshot cluster =
      ClusterOf(NodeText().Yaml() + HolderOf("q", 1, "a") + HolderOf("p", 0, "b"));
  const auto names = [&](const PodFilter& filter) {
    const auto views = ViewPods(cluster, filter);
    std::string all = Message(views.status());
    for (const PodView& view : views.value_or(std::vector<PodView>())) all += view.entry->pod.name;
    return all;
  };
  EXPECT_EQ(names({}), "pq");
  EXPECT_EQ(names({.disk = "/mnt/a/"}), "q");
  EXPECT_EQ(names({.disk = "b"}), "p");
  EXPECT_EQ(names({.numa = 1}), "q");
  EXPECT_EQ(names({.ns = "other"}), "");
  EXPECT_EQ(names({.disk = "c"}), "no node has a disk with the id or path \"c\"");
  EXPECT_EQ(names({.numa = 2}), "no node has a NUMA node 2");
  EXPECT_THAT(names({.names = {"r"}}), HasSubstr("is named r"));
}

TEST(TopPods, TwoReadingsGiveRatesAndTheShareOfTimeAtALimit) {
  const ClusterSnapshot cluster = ClusterOf(NodeText().Yaml() + HolderOf("p", 0, "a"));
  const auto reading = [](Amount seconds) {
    return NodeUsage{1000 * seconds,
                     {{.uid = "p",
                       .usages = {{Scope::kDisk, "a", kDiskBandwidth, 5'000'000,
                                   4'900'000 * seconds, 1000 * seconds, 5'000'000},
                                  {Scope::kDisk, "b", kDiskIops, 0, 77},
                                  {Scope::kNode, "", kMemory, 0, seconds << 20},
                                  {Scope::kNode, "", kCpu, 3000, 1500 * seconds, 250 * seconds}}}}};
  };
  std::vector<PodView> views = ViewPods(cluster, {}).value();
  AddMeasurements(reading(10), reading(14), views.at(0));
  EXPECT_EQ(PodsAsText(views, {}),
            "POD / POOL    RESOURCE   RESERVED   LIMIT      USED  THROTTLED\n"
            "default/p on n\n"
            "  whole node  cpu               3       -       1.5        25%\n"
            "              memory            -       -    14 MiB          -\n"
            "  /mnt/a      bandwidth    5 MB/s  5 MB/s  4.9 MB/s       100%\n");
  EXPECT_THAT(PodsAsJson(views),
              HasSubstr(R"("path":"/mnt/a","resource":"berth.dev/disk-bandwidth",)"
                        R"("reserved":"5M","limit":"5M","used":"4900k","throttledPercent":100})"));
}

}  // namespace
}  // namespace berth::cli
