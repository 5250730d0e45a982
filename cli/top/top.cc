#include "cli/top/top.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/shared/faults.h"

namespace berth::cli {
namespace {

std::vector<Gauge> Gauges(const ClusterSnapshot& cluster, const NodeInfo& info, PoolRef ref,
                          const Supplies& supplies) {
  const Node& node = info.node;
  const Basis basis{.load = node.load_refuses()};
  std::vector<Gauge> gauges;
  for (const Account& account : node.pool(ref)) {
    const Resource resource = account.resource;
    const Supply* supply = FindResource(supplies, resource);
    // The whole node also has accounts for what is none of Berth's business, and for sums of disks.
    if (supply == nullptr && ref.scope == Scope::kNode && resource != kCpu && resource != kMemory)
      continue;
    const Amount capacity = resource.IsSpare() && supply != nullptr
                                ? supply->physical
                                : account.Capacity({.load = false});
    if (resource.IsHugePages() && capacity == 0 && account.requested == 0) continue;
    const Supply stated = supply != nullptr ? *supply : Supply{.physical = capacity};
    // Pods that are not pinned take from the whole node only.
    const Account* whole = FindResource(node.whole(), resource);
    const Amount most = whole != nullptr ? std::max<Amount>(whole->Room(basis), 0) : kUnlimited;
    gauges.push_back({.resource = resource,
                      .unit = cluster.UnitOf(resource, info),
                      .physical = stated.physical,
                      .capacity = capacity,
                      .requested = account.requested,
                      .external = node.stale() ? 0 : stated.external,
                      .unreserved = node.stale() ? 0 : stated.unreserved,
                      .room = std::min(account.Room(basis), most),
                      .assumed = stated.assumed});
  }
  std::sort(gauges.begin(), gauges.end(), [](const Gauge& a, const Gauge& b) {
    return std::tuple(a.resource != kCpu, a.resource != kMemory, a.resource) <
           std::tuple(b.resource != kCpu, b.resource != kMemory, b.resource);
  });
  return gauges;
}

void AddProblemsOfPods(const ClusterSnapshot& cluster, const NodeInfo& info,
                       std::vector<NodeView::Problem>& problems) {
  for (Overbooking& found : FindOverbookings(cluster, info))
    problems.push_back({"overbooked", std::move(found.text)});
  std::map<std::string, std::vector<std::string>> pods_by_reason;
  for (const std::size_t at : info.pods) {
    for (const kube::Pod::Warning& fault : ScratchFaults(cluster.pods[at]))
      pods_by_reason[fault.reason].push_back(cluster.pods[at].pod.Key());
  }
  for (const auto& [reason, pods] : pods_by_reason)
    problems.push_back({"scratch", fmt::format("{} for {}", reason, NameSome(pods))});
}

std::vector<NodeView::Problem> Problems(const ClusterSnapshot& cluster, const NodeInfo& info) {
  const Node& node = info.node;
  const Report& report = node.report();
  std::vector<NodeView::Problem> problems;
  if (info.object.unschedulable) problems.push_back({"cordoned", "the node is cordoned"});
  if (!node.has_report()) problems.push_back({"no report", "it has no report from Berth's plugin"});
  if (const std::string why = WhyPluginIsDown(cluster, info); !why.empty())
    problems.push_back({"no plugin", "its Berth plugin is down: " + why});
  if (node.stale() && info.report_age) {
    problems.push_back({"stale", "its report is " + FormatAge(*info.report_age) + " old"});
  }
  if (report.plugin_stopping) {
    problems.push_back(
        {"stopping",
         std::string(
             "its Berth plugin is stopping or restarting, so it takes no numa or disk pods") +
             (report.exclusive.empty() ? "" : ", and of other pods only critical ones")});
  }
  if (report.mode == Mode::kObserve) problems.push_back({"observing", "its mode is observe"});
  if (!report.numa_refusal.empty() && !node.kubelet_aligns()) {
    problems.push_back({"no NUMA", "it takes no numa pods: " + report.numa_refusal});
  }
  for (int i = 0; i < std::ssize(report.disks); ++i) {
    const Disk& disk = report.disks[i];
    const std::string name = "disk " + DiskLabel(disk);
    if (!disk.healthy) problems.push_back({"bad disk", name + " is unhealthy: " + disk.reason});
    if (node.disk(i).cordoned) problems.push_back({"disk off", name + " is cordoned"});
  }
  for (const std::string& name : info.object.facts.cordoned_disks) {
    const auto is_named = [&](const Disk& disk) { return disk.IsCalled(name); };
    if (node.has_report() && std::ranges::none_of(report.disks, is_named)) {
      problems.push_back({"bad cordon", std::string(kube::kCordonAnnotation) + " names " + name +
                                            ", which is no disk here"});
    }
  }
  for (const Condition& condition : report.conditions) {
    if (kube::NeedsMending(condition))
      problems.push_back({condition.type, condition.type + ": " + condition.message});
  }
  AddProblemsOfPods(cluster, info, problems);
  return problems;
}

NodeView View(const ClusterSnapshot& cluster, const NodeInfo& info) {
  const Node& node = info.node;
  const Report& report = node.report();
  NodeView view{.node_info = &info, .problems = Problems(cluster, info)};
  const bool takes_slots = !report.plugin_stopping && !node.stale() && !node.observing() &&
                           WhyPluginIsDown(cluster, info).empty();
  for (const Hold& hold : info.holds)
    view.holds.push_back({&hold, DescribeHold(hold, cluster, info)});
  for (const std::size_t at : info.pods) {
    const kube::Pod& pod = cluster.pods[at].pod;
    if (const auto own = report.exclusive.find(pod.uid); own != report.exclusive.end())
      view.exclusive.push_back({&pod, &own->second});
    if (pod.demand.spare) ++view.spare_pods;
    for (const Reclaim& reclaim : report.reclaims) {
      if (reclaim.uid == pod.uid) view.reclaimed.push_back({&pod, &reclaim});
    }
  }
  report.ForEachPool([&](PoolRef ref, const Supplies& supplies) {
    PoolView& pool = view.pools.emplace_back(
        PoolView{.scope = ref.scope, .gauges = Gauges(cluster, info, ref, supplies)});
    if (ref.scope == Scope::kNuma) pool.numa = &report.numa_nodes[ref.index];
    if (ref.scope == Scope::kDisk) {
      pool.disk = &report.disks[ref.index];
      pool.cordoned = node.disk(ref.index).cordoned;
    }
    const bool in_service = ref.scope != Scope::kDisk || node.disk(ref.index).in_service;
    for (Gauge& gauge : pool.gauges)
      gauge.closed = !in_service || (IsSlotResource(gauge.resource) && !takes_slots);
  });
  return view;
}

}  // namespace

Gauge NodeView::Whole(Resource resource) const {
  const Gauge* gauge = FindResource(pools.front().gauges, resource);
  return gauge != nullptr ? *gauge : Gauge{.resource = resource};
}

absl::StatusOr<std::vector<NodeView>> ViewNodes(const ClusterSnapshot& cluster,
                                                const NodeFilter& filter) {
  for (const std::string& name : filter.names) {
    if (cluster.FindNode(name) == nullptr) return Invalid(fmt::format("no node is named {}", name));
  }
  std::vector<NodeView> views;
  for (const NodeInfo& info : cluster.nodes) {
    const bool named =
        filter.names.empty() || std::ranges::count(filter.names, info.object.name) != 0;
    if (named && AllHold(filter.labels, info.object.labels)) {
      views.push_back(View(cluster, info));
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
