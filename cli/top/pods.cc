#include "cli/top/pods.h"

#include <cmath>

#include "cli/shared/faults.h"
#include "core/text.h"

namespace berth::cli {
namespace {

int DiskCalled(const Report& report, std::string_view name) {
  const auto found = std::ranges::find_if(
      report.disks, [&](const Disk& disk) { return disk.IsCalled(WithoutEndingSlashes(name)); });
  return found == report.disks.end() ? -1 : static_cast<int>(found - report.disks.begin());
}

bool HoldsDisk(const ClusterSnapshot& cluster, const PodView& view, std::string_view name) {
  const Node& node = view.node_info->node;
  const PoolRef disk{Scope::kDisk, DiskCalled(node.report(), name)};
  if (disk.index < 0) return false;
  bool holds = false;
  node.ForEachCharge(view.entry->pod.demand, *view.placement,
                     [&](PoolRef pool, Resource, Amount) { holds |= pool == disk; });
  for (const std::string& claim : view.entry->pod.claims) {
    if (!cluster.volumes.TiesToNode(claim)) continue;
    const auto volume = node.report().volumes.find(cluster.volumes.claims.at(claim).volume);
    holds |= volume != node.report().volumes.end() && volume->second == node.report().PoolId(disk);
  }
  return holds;
}

bool Selects(const PodFilter& filter, const ClusterSnapshot& cluster, const PodView& view) {
  const kube::Pod& pod = view.entry->pod;
  return (filter.names.empty() || std::ranges::count(filter.names, pod.name) != 0) &&
         (filter.ns.empty() || pod.ns == filter.ns) && AllHold(filter.labels, view.entry->labels) &&
         (!filter.numa || std::ranges::count(view.placement->numa_nodes, *filter.numa) != 0) &&
         (filter.disk.empty() || HoldsDisk(cluster, view, filter.disk));
}

absl::Status CheckPoolsExist(const ClusterSnapshot& cluster, const PodFilter& filter) {
  bool has_disk = filter.disk.empty();
  bool has_numa = !filter.numa;
  for (const NodeInfo& info : cluster.nodes) {
    has_disk = has_disk || DiskCalled(info.node.report(), filter.disk) >= 0;
    has_numa = has_numa || info.node.report().NumaIndex(*filter.numa) >= 0;
  }
  if (!has_disk) return Invalid("no node has a disk with the id or path " + Quoted(filter.disk));
  if (!has_numa) return Invalid("no node has a NUMA node " + std::to_string(*filter.numa));
  return absl::OkStatus();
}

// The whole node comes first, then NUMA nodes, then disks.
void SortUsages(const Report& report, std::vector<UsageView>& usages) {
  const auto rank = [&](const UsageView& usage) {
    const int position = usage.scope == Scope::kNode
                             ? 0
                             : report.FindPool(usage.scope, usage.pool).value_or(PoolRef()).index;
    return std::tuple(usage.scope != Scope::kNode, usage.scope == Scope::kDisk, position,
                      usage.pool, !usage.resource.IsInMillicores(), usage.resource);
  };
  std::ranges::sort(usages, {}, rank);
}

}  // namespace

absl::StatusOr<std::vector<PodView>> ViewPods(const ClusterSnapshot& cluster,
                                              const PodFilter& filter) {
  BERTH_RETURN_IF_ERROR(CheckPoolsExist(cluster, filter));
  std::vector<PodView> views;
  for (const NodeInfo& info : cluster.nodes) {
    for (const std::size_t at : info.pods) {
      PodView view{&cluster.pods[at], &info, &cluster.placements[at]};
      if (!Selects(filter, cluster, view)) continue;
      for (const Usage& usage : ReservationsOf(info.node, view.entry->pod.demand, *view.placement))
        view.usages.push_back({usage.scope, usage.pool, usage.resource, usage.reserved});
      SortUsages(info.node.report(), view.usages);
      for (const kube::Pod::Warning& fault : ScratchFaults(*view.entry))
        view.problems.push_back(fault.reason + ": " + fault.message);
      views.push_back(std::move(view));
    }
  }
  for (const std::string& name : filter.names) {
    if (std::ranges::none_of(views,
                             [&](const PodView& view) { return view.entry->pod.name == name; }))
      return Invalid("none of the selected pods that have a node is named " + name);
  }
  std::ranges::sort(views, {}, [](const PodView& view) {
    const kube::Pod& pod = view.entry->pod;
    return std::tie(pod.node, pod.ns, pod.name);
  });
  return views;
}

void AddMeasurements(const NodeUsage& before, const NodeUsage& after, PodView& view) {
  const PodUsage* first = before.Find(view.entry->pod.uid);
  const PodUsage* second = after.Find(view.entry->pod.uid);
  if (second == nullptr) return;
  if (!second->not_in_force.empty())
    view.problems.push_back("not in force: " + second->not_in_force);
  const auto seconds = static_cast<double>(after.at_ms - before.at_ms) / 1000;
  view.usages.clear();
  for (const Usage& now : second->usages) {
    UsageView& usage = view.usages.emplace_back(
        UsageView{now.scope, now.pool, now.resource, now.reserved, now.limit});
    if (!IsRate(now.resource)) usage.used = now.used;
    if (first == nullptr || seconds <= 0) continue;
    // A disk is listed only once the pod has touched it.
    const Usage* found = FindUsage(first->usages, now.scope, now.pool, now.resource);
    const Usage then = found != nullptr ? *found : Usage{.used = 0};
    const auto each_second = [&](Amount from, Amount to) {
      return static_cast<double>(Excess(to, from)) / seconds;
    };
    if (IsRate(now.resource) && now.used && then.used)
      usage.used = std::llround(std::min(each_second(*then.used, *now.used), 9e18));
    // A CPU limit stops each of the pod's threads, and the kernel adds their times up.
    if (now.throttled_ms && then.throttled_ms) {
      usage.throttled_percent = static_cast<int>(
          std::lround(std::min(each_second(*then.throttled_ms, *now.throttled_ms) / 10, 100.0)));
    }
  }
  // Such as a disk that the pod once wrote to, and has no reservation on.
  std::erase_if(view.usages, [](const UsageView& usage) {
    return usage.scope == Scope::kDisk && usage.resource.IsDiskRate() && usage.reserved == 0 &&
           usage.used.value_or(0) == 0;
  });
  SortUsages(view.node_info->node.report(), view.usages);
}

}  // namespace berth::cli
