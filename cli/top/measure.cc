#include "cli/top/measure.h"

#include <fmt/core.h>

#include <atomic>
#include <thread>

#include "cli/shared/faults.h"

namespace berth::cli {
namespace {

// Each reading is a run of kubectl.
constexpr std::size_t kReadingsAtOnce = 8;

struct NodeReadings {
  const NodeInfo* info = nullptr;
  std::vector<PodView*> pods;
  absl::Status status;
  std::chrono::steady_clock::time_point first_at;
  NodeUsage first;
};

// Calls `read` for each node that has not failed yet, and keeps its error.
void ReadEach(std::span<NodeReadings> nodes, absl::FunctionRef<absl::Status(NodeReadings&)> read) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads(std::min(nodes.size(), kReadingsAtOnce));
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::size_t at = next++; at < nodes.size(); at = next++) {
        if (nodes[at].status.ok()) nodes[at].status = read(nodes[at]);
      }
    });
  }
}

absl::Status CanBeAsked(const ClusterSnapshot& cluster, const NodeInfo& info) {
  if (!info.node.has_report())
    return absl::UnavailableError("it has no report from Berth's plugin");
  const std::string why = WhyPluginIsDown(cluster, info);
  return why.empty() ? absl::OkStatus() : absl::UnavailableError("its plugin is down");
}

}  // namespace

void MeasurePods(const Kubectl& kubectl, const ClusterSnapshot& cluster,
                 std::chrono::milliseconds window, std::vector<PodView>& pods, Notes& notes) {
  std::vector<NodeReadings> nodes;
  for (PodView& view : pods) {
    if (nodes.empty() || nodes.back().info != view.node_info)
      nodes.push_back({.info = view.node_info, .status = CanBeAsked(cluster, *view.node_info)});
    nodes.back().pods.push_back(&view);
  }
  ReadEach(nodes, [&](NodeReadings& node) -> absl::Status {
    BERTH_ASSIGN_OR_RETURN(node.first, kubectl.GetUsage(node.info->node.report().plugin));
    node.first_at = std::chrono::steady_clock::now();
    return absl::OkStatus();
  });
  ReadEach(nodes, [&](NodeReadings& node) -> absl::Status {
    std::this_thread::sleep_until(node.first_at + window);
    BERTH_ASSIGN_OR_RETURN(const NodeUsage second,
                           kubectl.GetUsage(node.info->node.report().plugin));
    for (PodView* view : node.pods) AddMeasurements(node.first, second, *view);
    return absl::OkStatus();
  });

  std::map<std::string, std::vector<std::string>> nodes_by_fault;
  for (const NodeReadings& node : nodes) {
    if (!node.status.ok()) nodes_by_fault[Message(node.status)].push_back(node.info->object.name);
  }
  for (const auto& [fault, names] : nodes_by_fault)
    notes.push_back(fmt::format("measured nothing on {}: {}", NameSome(names), fault));
}

}  // namespace berth::cli
