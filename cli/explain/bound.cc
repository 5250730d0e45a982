#include "cli/explain/bound.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/explain/request.h"
#include "cli/shared/faults.h"
#include "cli/shared/table.h"
#include "core/placement/disk_limits.h"
#include "core/units/quantity.h"

namespace berth::cli {
namespace {

std::string NumaText(const kube::Pod& pod, const Placement& placement, const Report& report) {
  IdSet by_kubelet;
  for (const Grant& grant : placement.grants) {
    if (grant.resource.IsNative()) by_kubelet.insert(grant.numa_node);
  }
  if (!by_kubelet.empty())
    return FormatIdList(by_kubelet) + ", chosen by the kubelet's static managers";
  if (pod.demand.slots[Scope::kNuma].empty()) return "not asked for; it may use every shared CPU";
  if (!placement.possible.empty()) return "those of its devices, which are not known yet";
  if (placement.numa_nodes.empty()) {
    if (report.numa_nodes.empty()) return "the node reports none";
    return "it runs unpinned: " +
           (!report.numa_refusal.empty() ? report.numa_refusal
            : pod.demand.PinsWithoutSlot() && !pod.demand.numa_preferred
                ? "the node's plugin has not pinned it, and may be too old to"
                : "none had room");
  }
  std::vector<std::string> cpus;
  for (const int id : placement.numa_nodes) {
    if (const int index = report.NumaIndex(id); index >= 0)
      cpus.push_back(report.numa_nodes[index].cpus);
  }
  return fmt::format("{} (CPUs {}; memory {})", fmt::join(placement.numa_nodes, ","),
                     fmt::join(cpus, ","), pod.demand.bind_memory ? "bound too" : "not bound");
}

std::string DiskName(const std::string& id, const Report& report) {
  const int index = report.DiskIndex(id);
  if (index < 0) return id + " (no longer reported)";
  return DiskLabel(report.disks[index]);
}

std::string DiskText(const std::string& id, const Placement& placement, const Report& report) {
  std::string text = DiskName(id, report);
  const int index = report.DiskIndex(id);
  if (index < 0) return text;
  const Disk& disk = report.disks[index];
  if (!disk.disk_class.empty()) text += ", " + disk.disk_class;
  if (!disk.numa_nodes.empty() && !placement.numa_nodes.empty()) {
    const bool local =
        std::ranges::find_first_of(disk.numa_nodes, placement.numa_nodes) != disk.numa_nodes.end();
    text += local ? ", local to its NUMA node" : ", on another NUMA node";
  }
  return disk.healthy ? text : text + ", unhealthy: " + disk.reason;
}

std::string LimitText(const DiskLimit& limit, const Report& report) {
  std::vector<std::string> limits;
  if (limit.bytes_per_second != kUnlimited) {
    limits.push_back(FormatAmount(limit.bytes_per_second, Unit::kBytesPerSecond));
  }
  if (limit.iops != kUnlimited) limits.push_back(fmt::format("{} IOPS", limit.iops));
  return fmt::format("{} on {}, for reads and for writes", fmt::join(limits, " and "),
                     DiskName(limit.disk, report));
}

// The paths at which any of the pod's containers sees one of its scratch folders.
std::string ScratchPaths(const kube::ScratchLayout& layout, int disk) {
  std::set<std::string> paths;
  for (const kube::ScratchLayout::Holder& holder : layout.holders) {
    for (const kube::ScratchMount& mount : layout.MountsOf(holder)) {
      if (mount.disk == disk) paths.insert(mount.path);
    }
  }
  return paths.empty() ? "Not mounted" : fmt::format("{}", fmt::join(paths, ", "));
}

// Writes the rows of the answer, a group at a time.
class BoundPodTable {
 public:
  BoundPodTable(const ClusterSnapshot& cluster, std::size_t at, const NodeInfo& info,
                const NodeUsage* measured)
      : cluster_(cluster),
        entry_(cluster.pods[at]),
        placement_(cluster.placements[at]),
        info_(info),
        measured_(measured) {}

  std::string Render() && {
    AddPools();
    AddEnforcement();
    if (pod_.demand.spare) AddSpare();
    AddFaults();
    AddPlacer();
    return table_.Render();
  }

 private:
  void AddPools() {
    table_.Add({"NUMA nodes:", NumaText(pod_, placement_, report_)});
    if (const auto own = report_.exclusive.find(pod_.uid); own != report_.exclusive.end()) {
      table_.Add({"Exclusive CPUs:",
                  fmt::format("{}; processes outside Kubernetes use {} cpu of them",
                              own->second.cpus, FormatAmount(own->second.external, Unit::kCores))});
    }
    for (const auto& [numa_node, resource, amount] : placement_.grants) {
      if (!resource.IsNative())
        table_.Add(
            {"Devices:", fmt::format("{} {} on NUMA node {}", amount, resource.name(), numa_node)});
    }
    for (int disk = 0; disk < std::ssize(placement_.disks); ++disk) {
      table_.Add({ScratchPaths(pod_.scratch, disk) + ":",
                  DiskText(placement_.disks[disk], placement_, report_)});
    }
    for (const std::string& id : placement_.volume_disks)
      table_.Add({"Volume on:", DiskText(id, placement_, report_)});
  }

  void AddEnforcement() {
    std::vector<DiskLimit> limits = DiskLimits(info_.node, pod_.demand, placement_);
    if (!report_.disk_limits && !std::exchange(limits, {}).empty())
      table_.Add({"Limit:", "none: the node's profile has diskLimits: false"});
    for (const DiskLimit& limit : limits) table_.Add({"Limit:", LimitText(limit, report_)});
    const bool some_escape = !limits.empty() && AddUnlimitedVolumes(limits);

    std::vector<std::string> shortfalls;
    for (const Shortfall& shortfall : report_.shortfalls) {
      if (!info_.node.stale() && info_.node.Suffers(pod_.demand, placement_, shortfall))
        shortfalls.push_back(Describe(shortfall, report_));
    }
    const bool pinned = !placement_.numa_nodes.empty();
    if (pinned || !limits.empty()) {
      std::string state = WhyNotInForce();
      if (state.empty()) {
        state = !shortfalls.empty()    ? "set, but the pod may get less than it reserved"
                : some_escape          ? "set, but may not cover all of the pod's volumes"
                : measured_ != nullptr ? "in force"
                                       : "in force, as of the node's report";
      }
      table_.Add({limits.empty() ? "Pin:" : pinned ? "Pin and limits:" : "Limits:", state});
    }
    for (const std::string& shortfall : shortfalls)
      table_.Add({"Reservation:", "broken: " + shortfall});
    for (const Condition& condition : report_.conditions) {
      if (!limits.empty() && condition.type == "DiskLimits")
        table_.Add({"Note:", condition.message});
    }
  }

  void AddSpare() {
    const Amounts& requests = pod_.demand.requests;
    const std::string why = WhyNotInForce();
    table_.Add({"Spare pod:", fmt::format("idle CPU priority, at most {} cpu and {} of memory; {}",
                                          FormatAmount(requests[kSpareCpu], Unit::kCores),
                                          FormatAmount(requests[kSpareMemory], Unit::kBytes),
                                          why.empty() ? "in force" : why)});
    for (const Reclaim& reclaim : report_.reclaims) {
      if (reclaim.uid == pod_.uid) table_.Add({"To be evicted:", reclaim.message});
    }
  }

  // Returns whether the pod has a local volume that none of its limits covers.
  bool AddUnlimitedVolumes(const std::vector<DiskLimit>& limits) {
    bool any = false;
    for (const std::string& claim : pod_.claims) {
      if (!cluster_.volumes.TiesToNode(claim)) continue;
      const auto disk = report_.volumes.find(cluster_.volumes.claims.at(claim).volume);
      const bool known = disk != report_.volumes.end();
      if (known && std::ranges::count(limits, disk->second, &DiskLimit::disk) != 0) continue;
      if (known) {
        table_.Add({"No limit:", fmt::format("on claim {}, which is on {}", claim,
                                             DiskName(disk->second, report_))});
      } else {
        table_.Add({"Unknown:",
                    fmt::format("which disk claim {} is on, and so whether it is limited", claim)});
      }
      any = true;
    }
    return any;
  }

  // The plugin's answer counts if there is one, and otherwise its report. Empty if all is in force.
  std::string WhyNotInForce() const {
    const bool pinned = !placement_.numa_nodes.empty();
    if (!info_.node.has_report()) return "unknown: the node has no report";
    if (measured_ == nullptr) {
      if (const std::string why = WhyPluginIsDown(cluster_, info_); !why.empty())
        return "unknown: the node's plugin is down; " + why;
      if (report_.plugin_stopping) return "unknown: the node's plugin is stopping or restarting";
      if (info_.node.stale() && info_.report_age)
        return "unknown: the node's report is " + FormatAge(*info_.report_age) + " old";
    }
    if (report_.mode != Mode::kEnforce)
      return fmt::format("not in force: the node's mode is {}", ModeName(report_.mode));
    if (pinned && !report_.numa_refusal.empty()) return "not in force: " + report_.numa_refusal;
    const auto reported = report_.unenforced.find(pod_.uid);
    const bool running = pod_.phase == kube::Pod::Phase::kRunning;
    if (measured_ != nullptr && running) {
      const PodUsage* usage = measured_->Find(pod_.uid);
      if (usage == nullptr) return "not in force: the node's plugin finds no cgroup for the pod";
      return usage->not_in_force.empty() ? "" : "not in force: " + usage->not_in_force;
    }
    if (reported != report_.unenforced.end()) return "not in force: " + reported->second;
    if (!running) return "to be set as its containers start";
    if (pinned && pod_.demand.PinsWithoutSlot() && !report_.placements.contains(pod_.uid))
      return "unknown: the node's plugin has not confirmed the pin";
    return "";
  }

  void AddFaults() {
    for (const Overbooking& found : FindOverbookings(cluster_, info_)) {
      if (info_.node.ChargeIn(pod_.demand, placement_, found.pool, found.resource) > 0)
        table_.Add({"Problem:", "Overbooked: " + found.text});
    }
    bool waits_for_scratch = false;
    for (const kube::Pod::Warning& fault : ScratchFaults(entry_)) {
      table_.Add({"Problem:", fault.reason + ": " + fault.message});
      waits_for_scratch |= fault.message == entry_.container_problem;
    }
    if (!entry_.container_problem.empty() && !waits_for_scratch)
      table_.Add({"Problem:", entry_.container_problem});
    if (const std::string problem = RequestProblem(pod_.demand, cluster_.policy); !problem.empty())
      table_.Add({"Problem:", problem});
    for (const Overrun& overrun : report_.overruns) {
      if (overrun.uid != pod_.uid) continue;
      table_.Add({"To be evicted:", fmt::format("it has written {} to {} and asked for {}",
                                                FormatAmount(overrun.used, Unit::kBytes),
                                                DiskName(overrun.disk, report_),
                                                FormatAmount(overrun.requested, Unit::kBytes))});
    }
  }

  void AddPlacer() {
    Placement chosen = placement_;
    chosen.grants.clear();
    if (pod_.proposal == chosen) {
      table_.Add({"Placed by:", "the extender"});
    } else if (report_.placements.contains(pod_.uid)) {
      table_.Add({"Placed by:", "the node"});
    } else if (placement_ != Placement()) {
      table_.Add(
          {"Placed by:", "the node, which has not reported where; this is the likely place"});
    }
  }

  const ClusterSnapshot& cluster_;
  const PodInfo& entry_;
  const kube::Pod& pod_ = entry_.pod;
  const Placement& placement_;
  const NodeInfo& info_;
  const Report& report_ = info_.node.report();
  const NodeUsage* measured_;
  Table table_{"ll"};
};

}  // namespace

std::string ExplainBound(const ClusterSnapshot& cluster, std::size_t pod, const NodeInfo& info,
                         const NodeUsage* measured) {
  const kube::Pod& bound = cluster.pods[pod].pod;
  return fmt::format("{} is {} on {}.\n{}\n{}", bound.Key(),
                     bound.phase == kube::Pod::Phase::kRunning ? "running" : "starting", bound.node,
                     DescribeRequest(bound), BoundPodTable(cluster, pod, info, measured).Render());
}

}  // namespace berth::cli
