#include "cli/shared/faults.h"

#include <fmt/core.h>

#include "core/units/quantity.h"

namespace berth::cli {
namespace {

// The kubelet counts none of a plugin's devices from the moment at which it loses the connection.
bool KubeletHasDroppedSlots(const NodeInfo& info) {
  const Report& report = info.node.report();
  bool dropped = false;
  for (const Scope kind : kPoolKinds) {
    const std::optional<Amount> counted = info.object.facts.allocatable.Find(SlotResource(kind));
    if (counted > 0) return false;
    for (int index = 0; counted && index < report.pool_count(kind); ++index) {
      const Supply* slots = FindResource(report.SuppliesOf({kind, index}), SlotResource(kind));
      dropped |= slots != nullptr && slots->Capacity() > 0;
    }
  }
  return dropped && report.mode != Mode::kObserve;
}

std::string PoolInWords(const Report& report, PoolRef pool) {
  if (pool.scope == Scope::kNode) return "the node";
  return pool.scope == Scope::kNuma ? "NUMA node " + report.PoolId(pool)
                                    : "disk " + DiskLabel(report.disks[pool.index]);
}

}  // namespace

std::string WhyPluginIsDown(const ClusterSnapshot& cluster, const NodeInfo& info) {
  const Report& report = info.node.report();
  if (!info.node.has_report() || report.plugin_stopping) return "";
  if (KubeletHasDroppedSlots(info)) return "the kubelet counts none of its slots";
  // Only a live cluster, whose reports have an age, is sure to list the plugin's pod.
  const PluginPod& plugin = report.plugin;
  if (!info.report_age || plugin.name.empty()) return "";
  for (const std::size_t at : info.pods) {
    const PodInfo& entry = cluster.pods[at];
    if (entry.pod.ns == plugin.ns && entry.pod.name == plugin.name)
      return entry.ready ? "" : fmt::format("pod {} is not ready", entry.pod.Key());
  }
  return fmt::format("pod {}/{} is gone", plugin.ns, plugin.name);
}

std::vector<Overbooking> FindOverbookings(const ClusterSnapshot& cluster, const NodeInfo& info) {
  const Report& report = info.node.report();
  std::vector<Overbooking> found;
  report.ForEachPool([&](PoolRef pool, const Supplies&) {
    for (const Account& account : info.node.pool(pool)) {
      const Resource resource = account.resource;
      // The whole node also has accounts for sums of disks, and for other plugins' devices.
      if (pool.scope == Scope::kNode && !resource.IsNative() &&
          FindResource(report.resources, resource) == nullptr) {
        continue;
      }
      // What is spare shrinks when its owners use more, and the spare pods then simply yield.
      if (resource.IsSpare()) continue;
      // A pod is charged on every NUMA node until the kubelet has said which it has chosen.
      if (pool.scope == Scope::kNuma && info.node.kubelet_aligns()) continue;
      Amount excess = Excess(account.requested, account.Capacity({.load = false}));
      if (resource == kDiskSpace && pool.scope == Scope::kDisk)
        excess = Excess(excess, report.disks[pool.index].HeldForVolumes());
      if (excess == 0) continue;
      found.push_back(
          {pool, resource,
           fmt::format("{} is overbooked by {} {}", PoolInWords(report, pool),
                       FormatAmount(excess, cluster.UnitOf(resource, info)), resource.name())});
    }
  });
  return found;
}

std::vector<kube::Pod::Warning> ScratchFaults(const PodInfo& entry) {
  std::vector<kube::Pod::Warning> faults;
  const kube::Pod& pod = entry.pod;
  if (!pod.colliding_mount.empty())
    faults.push_back({"ScratchMountCollision", kube::DescribeCollision(pod)});
  // The kubelet quotes the plugin's error, or the path that the runtime could not mount.
  const std::string& problem = entry.container_problem;
  for (const std::string_view sign : {"the pod's scratch ", kube::kImpossibleFolder}) {
    if (problem.find(sign) != std::string::npos) faults.push_back({"ScratchUnavailable", problem});
  }
  return faults;
}

}  // namespace berth::cli
