#include "cli/top/top.h"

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
  EXPECT_THAT(PoolsAsText(views, {}), ContainsRegex("numa 0 +cpu +#{7}~{4}\\.{3} +2 +1 +1\n"));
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
  EXPECT_THAT(text, ContainsRegex("cpu +!{14} +9 +- +-1\n"));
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

}  // namespace
}  // namespace berth::cli
