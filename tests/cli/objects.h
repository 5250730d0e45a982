// Small YAML documents for the tests of the command-line tool.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <string>

#include "cli/shared/snapshot.h"

namespace berth::cli {

// A Node and its report: two NUMA nodes of `cpus` CPUs and 16 GiB, each with a disk of 1 GB/s and
// two slots. `metadata`, `spec` and `status` are members to add to the Node and the report.
struct NodeText {
  std::string name = "n";
  int cpus = 4;
  std::string metadata;
  std::string spec;
  std::string status;
  std::string external = "0";  // CPU on NUMA node 0.

  std::string Yaml() const {
    return fmt::format(R"(
---
{{kind: Node, metadata: {{name: {0}, {3}}}, spec: {{{4}}}, status: {{allocatable: {{cpu: {2},
  memory: 32Gi, pods: 110, berth.dev/numa: 512, berth.dev/disk: 4, berth.dev/disk-bandwidth: 2G}}}}}}
---
{{kind: NodeBerth, metadata: {{name: {0}}}, status: {{
  observedAt: "2020-01-01T00:00:00Z",
  resources: {{cpu: {{physical: {2}, external: {6}}}, memory: {{physical: 32Gi}}}},
  numaNodes: [
    {{id: 0, cpus: "0-3", resources: {{cpu: {{physical: {1}, external: {6}}}, memory: {{physical: 16Gi}}}}}},
    {{id: 1, cpus: "4-7", resources: {{cpu: {{physical: {1}}}, memory: {{physical: 16Gi}}}}}}],
  disks: [
    {{id: a, path: /mnt/a, numaNodes: [0],
      resources: {{berth.dev/disk: {{physical: 2}}, berth.dev/disk-bandwidth: {{physical: 1G}}}}}},
    {{id: b, path: /mnt/b, numaNodes: [1],
      resources: {{berth.dev/disk: {{physical: 2}}, berth.dev/disk-bandwidth: {{physical: 1G}}}}}}],
  {5}}}}}
)",
                       name, cpus, 2 * cpus, metadata, spec, status, external);
  }
};

struct PodText {
  std::string name = "p";
  std::string limits = "cpu: 1";
  std::string metadata;
  std::string spec;
  std::string status;

  std::string Spec() const {
    return fmt::format("{{containers: [{{name: c, resources: {{limits: {{{}}}}}}}], {}}}", limits,
                       spec);
  }
  std::string Yaml() const {
    return fmt::format(
        "\n---\n{{kind: Pod, metadata: {{name: {}, {}}}, spec: {}, status: {{{}}}}}\n", name,
        metadata, Spec(), status);
  }
};

inline absl::StatusOr<Inventory::Contents> Read(const std::string& yaml, Notes& notes) {
  Inventory inventory;
  BERTH_RETURN_IF_ERROR(inventory.AddText(yaml));
  return std::move(inventory).Finish(notes);
}

inline ClusterSnapshot ClusterOf(const std::string& yaml, const Config& config = {},
                                 std::optional<kube::WallTime> now = std::nullopt) {
  Notes notes;
  auto contents = Read(yaml, notes);
  EXPECT_TRUE(contents.ok()) << contents.status();
  return BuildSnapshot(contents.value_or(Inventory::Contents()), config, now, notes);
}

}  // namespace berth::cli
