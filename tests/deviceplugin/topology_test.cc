#include <fmt/core.h>
#include <gtest/gtest.h>

#include "deviceplugin/commands/inspect.h"
#include "deviceplugin/report/describe.h"
#include "kube/objects/node_berth.h"
#include "tests/deviceplugin/captures.h"
#include "tests/deviceplugin/fake_host.h"

namespace berth::plugin {
namespace {

Report Inspected(const std::string& root, const std::string& config = "") {
  const std::string json =
      Inspect({.config = config, .host = {.root = root}, .output = "json"}).value();
  return kube::DecodeNodeBerth(JsonDocument::Parse(json)->root())->report.value();
}

TEST(Topology, FindsNumaNodesAndSetsHugePagesApart) {
  const FakeHost host;
  for (const std::string folder : {"sys/kernel/mm", "sys/devices/system/node/node1"}) {
    host.Write(folder + "/hugepages/hugepages-2048kB/nr_hugepages", "512\n");
  }
  const Report report = DescribeMachine(host.Survey(), {}, {}, {});
  ASSERT_EQ(report.numa_nodes.size(), 2);
  const NumaNode& numa = report.numa_nodes[1];
  EXPECT_EQ(numa.cpus, "2-3");
  EXPECT_EQ(numa.distances, (std::vector{21, 10}));
  EXPECT_EQ(FindResource(numa.resources, kMemory)->physical, Amount{7} << 30);
  EXPECT_EQ(FindResource(numa.resources, Resource::Named("hugepages-2Mi"))->physical, 1 << 30);
  EXPECT_TRUE(report.conditions.empty()) << report.conditions[0].message;
}

TEST(Topology, ANodeWithNoMemoryBorrowsItsNeighbours) {
  const FakeHost host;
  host.Write("sys/devices/system/node/node1/meminfo", "Node 1 MemTotal: 0 kB\n");
  const Topology topology = host.Survey().topology;
  EXPECT_EQ(topology.Find(1)->memory, 0);
  EXPECT_EQ(topology.Find(1)->memory_nodes, IdSet{0});
}

TEST(Topology, AProfileCanStateTheNumaNodes) {
  const FakeHost host;
  const Topology stated =
      host.Survey({.numa_nodes = {{0, {0, 2}, 5}, {1, {1, 3, 99}, 6}}}).topology;
  EXPECT_EQ(stated.Find(1)->cpus, (IdSet{1, 3}));
  EXPECT_EQ(stated.Find(1)->memory, 6);

  const Topology misfit = host.Survey({.numa_nodes = {{0, {64}, 5}}}).topology;
  EXPECT_EQ(misfit.numa.size(), 2);
  EXPECT_EQ(misfit.conditions.at(0).reason, "StatedCpusMissing");

  const auto with_memory = [&](Amount gibibytes) {
    return host.Survey({.numa_nodes = {{0, {0}, gibibytes << 30}}}).topology.conditions;
  };
  EXPECT_TRUE(with_memory(17).empty());
  EXPECT_EQ(with_memory(32).at(0).reason, "StatedMemoryMissing");
}

TEST(Topology, FirmwareThatRepeatsCpusIsAConditionUntilTheNodesAreStated) {
  const FakeHost host;
  host.Write("sys/devices/system/node/node1/cpulist", "0-3\n");
  EXPECT_EQ(host.Survey().topology.conditions.at(0).reason, "FirmwareRepeatsCpus");
  EXPECT_TRUE(host.Survey({.numa_nodes = {{0, {0}, 5}}}).topology.conditions.empty());
}

TEST(Inspect, ShowsEachFiguresDerivation) {
  const FakeHost host;
  host.SetHeldMemory(6144, 4096);
  host.Write("var/lib/kubelet/cpu_manager_state", R"({"policyName":"static"})");
  const std::string config =
      host.Write("config.yaml",
                 "load: {interval: 100ms}\nprofiles:\n"
                 "- {nodeSelector: {pool: data}, resources: {memory: {capacity: 8Gi}}}");
  const std::string text =
      Inspect({.config = config, .host = host.paths(), .labels = {"pool=data"}}).value();
  EXPECT_NE(text.find("16 GiB       8 GiB     10 GiB     x1       6 GiB"), std::string::npos)
      << text;
  EXPECT_NE(text.find("! Pinning (StaticManager)"), std::string::npos) << text;
  EXPECT_FALSE(Inspect({.host = {.root = host.path() + "/proc"}}).ok());
}

// The captures come from hwloc's test data. topologies/README.md says what each one tests.
TEST(Inspect, ReadsCapturesOfRealMachines) {
  const struct {
    const char* capture;
    const char* numa_nodes;
    Amount cpus;
  } rows[] = {{"32em64t-2n8c+dax+nvme+mic+dimms", "0-1", 8},
              {"48amd64-4pa2n6c-sparse", "0-2,33-34,45,72-73", 6},
              {"nvidiagpunumanodes", "0,8", 16},
              {"offline-cpu0-node0", "1", 8},
              {"8em64t-2s2ca2c-buggynuma", "0", 8},
              {"2arm-2c", "0", 2},
              {"256ia64-64n2s2c", "0-63", 4}};
  for (const auto& row : rows) {
    SCOPED_TRACE(row.capture);
    const TempFolder folder;
    const Report report =
        Inspected(CaptureRoot(row.capture), folder.Write("config.yaml", "load: {interval: 100ms}"));
    IdSet ids;
    for (const NumaNode& numa : report.numa_nodes) {
      ids.insert(numa.id);
      EXPECT_EQ(FindResource(numa.resources, kCpu)->physical, row.cpus * 1000);
    }
    EXPECT_EQ(FormatIdList(ids), row.numa_nodes);
    EXPECT_EQ(
        std::count_if(report.conditions.begin(), report.conditions.end(),
                      [](const Condition& condition) { return condition.type.ends_with("Load"); }),
        3);
    if (&row == rows) {
      EXPECT_EQ(report.disks.at(0).numa_nodes, std::vector{0});
    }
  }
}

}  // namespace
}  // namespace berth::plugin
