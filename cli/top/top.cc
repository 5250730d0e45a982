#include "cli/top/top.h"

#include <fmt/core.h>

#include <algorithm>

namespace berth::cli {
namespace {

std::vector<Gauge> Gauges(const Cluster& cluster, const Machine& machine, Pool pool,
                          const Supplies& supplies) {
  const Node& node = machine.node;
  const Basis basis{.load = LoadRefuses(node.report())};
  std::vector<Gauge> gauges;
  for (const Account& account : pool) {
    const Resource resource = account.resource;
    const Supply* supply = FindResource(supplies, resource);
    // The whole node also has accounts for what is none of Berth's business, and for sums of disks.
    if (supply == nullptr && resource != kCpu && resource != kMemory) continue;
    const Amount capacity = account.Capacity({.load = false});
    if (resource.IsHugePages() && capacity == 0 && account.requested == 0) continue;
    const Supply stated = supply != nullptr ? *supply : Supply{.physical = capacity};
    gauges.push_back({.resource = resource,
                      .unit = cluster.UnitOf(resource, machine),
                      .physical = stated.physical,
                      .capacity = capacity,
                      .requested = account.requested,
                      .external = node.stale() ? 0 : stated.external,
                      .unreserved = node.stale() ? 0 : stated.unreserved,
                      .room = account.Room(basis)});
  }
  std::sort(gauges.begin(), gauges.end(), [](const Gauge& a, const Gauge& b) {
    return std::tuple(a.resource != kCpu, a.resource != kMemory, a.resource) <
           std::tuple(b.resource != kCpu, b.resource != kMemory, b.resource);
  });
  return gauges;
}

std::vector<NodeView::Problem> Problems(const Machine& machine) {
  const Node& node = machine.node;
  const Report& report = node.report();
  std::vector<NodeView::Problem> problems;
  if (machine.object.unschedulable) problems.push_back({"cordoned", "the node is cordoned"});
  if (!node.has_report()) problems.push_back({"no report", "it has no report from Berth's plugin"});
  if (node.stale() && machine.report_age) {
    problems.push_back({"stale", "its report is " + FormatAge(*machine.report_age) + " old"});
  }
  if (report.mode == Mode::kObserve) problems.push_back({"observing", "its mode is observe"});
  if (!report.numa_refusal.empty()) {
    problems.push_back({"no NUMA", "it takes no numa pods: " + report.numa_refusal});
  }
  for (int i = 0; i < std::ssize(report.disks); ++i) {
    const Disk& disk = report.disks[i];
    const std::string name = "disk " + (disk.path.empty() ? disk.id : disk.path);
    if (!disk.healthy) problems.push_back({"bad disk", name + " is unhealthy: " + disk.reason});
    if (node.disk(i).cordoned) problems.push_back({"disk off", name + " is cordoned"});
  }
  for (const std::string& name : machine.object.facts.cordoned_disks) {
    const auto is_named = [&](const Disk& disk) { return disk.IsCalled(name); };
    if (node.has_report() && std::ranges::none_of(report.disks, is_named)) {
      problems.push_back({"bad cordon", std::string(kube::kCordonAnnotation) + " names " + name +
                                            ", which is no disk here"});
    }
  }
  for (const Condition& condition : report.conditions) {
    if (condition.reason == kube::kDirectIoOnly)
      continue;  // No fault of the node; `explain` shows it.
    problems.push_back({condition.type, condition.type + ": " + condition.message});
  }
  return problems;
}

NodeView View(const Cluster& cluster, const Machine& machine) {
  const Node& node = machine.node;
  const Report& report = node.report();
  NodeView view{.machine = &machine, .problems = Problems(machine)};
  view.pools.push_back({.gauges = Gauges(cluster, machine, node.whole(), report.resources)});
  for (int i = 0; i < node.numa_count(); ++i) {
    const NumaNode& numa = report.numa_nodes[i];
    view.pools.push_back({.scope = Scope::kNuma,
                          .numa = &numa,
                          .gauges = Gauges(cluster, machine, node.numa_pool(i), numa.resources)});
  }
  for (int i = 0; i < node.disk_count(); ++i) {
    const Disk& disk = report.disks[i];
    view.pools.push_back({.scope = Scope::kDisk,
                          .disk = &disk,
                          .cordoned = node.disk(i).cordoned,
                          .gauges = Gauges(cluster, machine, node.disk_pool(i), disk.resources)});
  }
  return view;
}

}  // namespace

Gauge NodeView::Whole(Resource resource) const {
  const Gauge* gauge = FindResource(pools.front().gauges, resource);
  return gauge != nullptr ? *gauge : Gauge{.resource = resource};
}

absl::StatusOr<std::vector<NodeView>> Survey(const Cluster& cluster, const NodeFilter& filter) {
  for (const std::string& name : filter.names) {
    if (cluster.FindMachine(name) == nullptr)
      return Invalid(fmt::format("no node is named {}", name));
  }
  std::vector<NodeView> views;
  for (const Machine& machine : cluster.machines) {
    const bool named =
        filter.names.empty() || std::ranges::count(filter.names, machine.object.name) != 0;
    if (named && AllHold(filter.labels, machine.object.labels)) {
      views.push_back(View(cluster, machine));
    }
  }
  if (filter.fullest_first) {
    const auto free_share = [resource = *filter.fullest_first](const NodeView& view) {
      const Gauge gauge = view.Whole(resource);
      return static_cast<double>(gauge.room) / std::max<Amount>(gauge.capacity, 1);
    };
    std::ranges::stable_sort(views, {}, free_share);
  }
  return views;
}

}  // namespace berth::cli
