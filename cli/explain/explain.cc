#include "cli/explain/explain.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/explain/advice.h"
#include "cli/explain/remedies.h"
#include "cli/shared/table.h"
#include "core/placement/disk_limits.h"
#include "core/units/quantity.h"

namespace berth::cli {
namespace {

constexpr std::size_t kMissesShown = 3;
constexpr std::size_t kChangesShown = 3;

std::string Requests(const Demand& demand) {
  std::vector<std::string> parts;
  for (const bool native : {true, false}) {
    for (auto [resource, amount] : demand.requests) {
      if (resource.IsNative() != native) continue;
      for (const Scope kind : kPoolKinds) {
        if (resource == SlotResource(kind)) amount = std::ssize(demand.slots[kind]);
      }
      parts.push_back(fmt::format("{}: {}", resource.name(), FormatQuantity(amount, resource)));
    }
  }
  if (demand.PinsWithoutSlot()) {
    parts.push_back(
        fmt::format("{}: {}", kube::kNumaCountAnnotation, demand.slots[Scope::kNuma].size()));
  }
  if (parts.empty()) return "It requests nothing.\n";
  return fmt::format("It asks for {}.\n", fmt::join(parts, ", "));
}

std::string Warnings(const kube::Pod& pod) {
  std::string lines;
  for (const kube::Pod::Warning& warning : pod.warnings)
    lines += "Warning: " + warning.message + "\n";
  return lines;
}

// Why no node can take the pod, whatever room it has. Empty if the request is valid.
std::string RequestProblem(const Demand& demand, const Policy& policy) {
  const std::optional<Refusal> refusal = CheckDemand(demand, policy);
  if (!refusal) return "";
  const std::string why = WhyInvalid(*refusal, demand);
  return why.empty() ? Describe(*refusal, demand) : why;
}

struct NearMiss {
  const NodeInfo* node_info = nullptr;
  Refusal refusal;
  std::vector<Change> changes;

  double Distance() const { return changes.empty() ? 1e9 : changes.front().cost; }
};

std::string NearestMisses(const ClusterSnapshot& cluster, const kube::Pod& pod,
                          std::vector<NearMiss> misses) {
  for (NearMiss& miss : misses) {
    miss.changes = ChangesThatFit(cluster, *miss.node_info, pod);
    miss.changes.resize(std::min(miss.changes.size(), kChangesShown));
  }
  std::ranges::stable_sort(misses, {}, &NearMiss::Distance);
  misses.resize(std::min(misses.size(), kMissesShown));
  std::string out = misses.empty() ? "" : "\nNearest misses:\n";
  for (const NearMiss& miss : misses) {
    for (const std::string& line : Shortfalls(cluster, *miss.node_info, pod.demand, miss.refusal)) {
      out += "  " + line + "\n";
    }
    for (const Change& change : miss.changes) {
      const bool first = &change == &miss.changes.front();
      out += fmt::format("    {} {}\n", first ? "ask for" : " or for", change.text);
    }
  }
  return out;
}

std::string Waiting(const ClusterSnapshot& cluster, const PodInfo& entry) {
  const Demand& demand = entry.pod.demand;
  std::string out =
      entry.pod.Key() + " is waiting for a node.\n" + Requests(demand) + Warnings(entry.pod);
  if (!entry.scheduler_message.empty()) {
    out += "The scheduler last said: " + entry.scheduler_message + "\n";
  }
  if (demand.NeedsPlacement() &&
      (entry.pod.scheduler.empty() || entry.pod.scheduler == "default-scheduler")) {
    out +=
        "It goes to the default scheduler. Unless the extender is attached to that one, set "
        "schedulerName: berth.\n";
  }
  if (const std::string problem = RequestProblem(demand, cluster.policy); !problem.empty()) {
    return out + "\nNo node can take it: " + problem + "\n";
  }

  std::vector<std::string> fitting;
  std::vector<NearMiss> misses;
  for (const NodeInfo& info : cluster.nodes) {
    const FilterResult result = cluster.Filter(info, entry);
    if (std::holds_alternative<Score>(result)) fitting.push_back(info.object.name);
    const auto* refusal = std::get_if<Refusal>(&result);
    if (refusal != nullptr && refusal->code != Refusal::Code::kRoomHeld)
      misses.push_back({&info, *refusal});
  }
  out += fmt::format("\nIt fits {} of {} nodes{}\n", fitting.size(), cluster.nodes.size(),
                     fitting.empty() ? ":" : ": " + NameSome(fitting) + ".");
  for (const std::string& line : cluster.CountRefusals(entry)) out += "  " + line + "\n";
  out += ExplainHolds(cluster, entry);
  if (fitting.empty())
    return out + NearestMisses(cluster, entry.pod, std::move(misses)) +
           ExplainRemedies(cluster, entry);

  if (!entry.unchecked_rules.empty()) {
    return out + fmt::format("\nIt may be held back by what only the scheduler evaluates: {}.\n",
                             fmt::join(entry.unchecked_rules, ", "));
  }
  return out + fmt::format("\nIf it goes on waiting, check that the scheduler \"{}\" is running.\n",
                           entry.pod.scheduler.empty() ? "default-scheduler" : entry.pod.scheduler);
}

// Whether the pin and the limits hold, going by the node's report.
std::string Enforcement(const kube::Pod& pod, const NodeInfo& info, bool pinned, bool broken) {
  const Node& node = info.node;
  const Report& report = node.report();
  if (!node.has_report()) return "unknown: the node has no report";
  if (node.stale() && info.report_age) {
    return "unknown: the node's report is " + FormatAge(*info.report_age) + " old";
  }
  if (report.mode != Mode::kEnforce) {
    return fmt::format("not in force: the node's mode is {}", ModeName(report.mode));
  }
  if (pinned && !report.numa_refusal.empty()) return "not in force: " + report.numa_refusal;
  if (const auto why = report.unenforced.find(pod.uid); why != report.unenforced.end()) {
    return "not in force: " + why->second;
  }
  if (pod.phase != kube::Pod::Phase::kRunning) return "to be set as its containers start";
  if (pinned && pod.demand.PinsWithoutSlot() && !report.placements.contains(pod.uid))
    return "unknown: the node's plugin has not confirmed the pin";
  return broken ? "set, but the pod may get less than it reserved" : "in force";
}

std::string NumaText(const kube::Pod& pod, const Placement& placement, const Report& report) {
  if (pod.demand.slots[Scope::kNuma].empty()) return "not asked for; it may use every CPU";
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
  return report.disks[index].path.empty() ? id : report.disks[index].path;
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

std::string Bound(const kube::Pod& pod, const Placement& placement, const NodeInfo& info,
                  const Policy& policy) {
  const Report& report = info.node.report();
  Table table("ll");
  table.Add({"NUMA nodes:", NumaText(pod, placement, report)});
  for (std::size_t i = 0; i < placement.disks.size(); ++i) {
    table.Add({fmt::format("{}{}:", kube::kScratchMountPrefix, i),
               DiskText(placement.disks[i], placement, report)});
  }
  for (const std::string& id : placement.volume_disks) {
    table.Add({"Volume on:", DiskText(id, placement, report)});
  }
  const std::vector<DiskLimit> disk_limits = DiskLimits(info.node, pod.demand, placement);
  for (const DiskLimit& limit : disk_limits) table.Add({"Limit:", LimitText(limit, report)});

  std::vector<std::string> shortfalls;
  for (const Shortfall& shortfall : report.shortfalls) {
    if (!info.node.stale() && info.node.Suffers(pod.demand, placement, shortfall))
      shortfalls.push_back(Describe(shortfall, report));
  }
  const bool pinned = !placement.numa_nodes.empty();
  if (pinned || !disk_limits.empty()) {
    const char* subject = disk_limits.empty() ? "Pin:" : pinned ? "Pin and limits:" : "Limits:";
    table.Add({subject, Enforcement(pod, info, pinned, !shortfalls.empty())});
  }
  for (const std::string& shortfall : shortfalls)
    table.Add({"Reservation:", "broken: " + shortfall});
  for (const Condition& condition : report.conditions) {
    if (!disk_limits.empty() && condition.type == "DiskLimits")
      table.Add({"Note:", condition.message});
  }
  for (const Overrun& overrun : report.overruns) {
    if (overrun.uid != pod.uid) continue;
    table.Add({"To be evicted:",
               fmt::format("it has written {} to {} and asked for {}",
                           FormatAmount(overrun.used, Unit::kBytes), DiskName(overrun.disk, report),
                           FormatAmount(overrun.requested, Unit::kBytes))});
  }
  if (pod.proposal == placement) {
    table.Add({"Placed by:", "the extender"});
  } else if (report.placements.contains(pod.uid)) {
    table.Add({"Placed by:", "the node"});
  } else if (placement != Placement()) {
    table.Add({"Placed by:", "the node, which has not reported where; this is the likely place"});
  }
  if (const std::string problem = RequestProblem(pod.demand, policy); !problem.empty()) {
    table.Add({"Problem:", problem});
  }
  return fmt::format("{} is {} on {}.\n{}\n{}", pod.Key(),
                     pod.phase == kube::Pod::Phase::kRunning ? "running" : "starting", pod.node,
                     Requests(pod.demand) + Warnings(pod), table.Render());
}

}  // namespace

absl::StatusOr<std::size_t> FindPod(const ClusterSnapshot& cluster, const std::string& ns,
                                    const std::string& name) {
  std::vector<std::string> keys;
  std::size_t found = 0;
  for (std::size_t i = 0; i < cluster.pods.size(); ++i) {
    const kube::Pod& pod = cluster.pods[i].pod;
    if (pod.name != name || (!ns.empty() && pod.ns != ns)) continue;
    keys.push_back(pod.Key());
    found = i;
  }
  if (keys.empty()) return Invalid("no pod is named " + (ns.empty() ? name : ns + "/" + name));
  if (keys.size() > 1) return Invalid("choose one of " + NameSome(keys) + " with -n");
  return found;
}

std::string Explain(const ClusterSnapshot& cluster, std::size_t pod) {
  const PodInfo& entry = cluster.pods[pod];
  const std::string key = entry.pod.Key();
  if (entry.IsWaiting()) return Printable(Waiting(cluster, entry));
  if (entry.pod.phase == kube::Pod::Phase::kEnded) {
    return Printable(key + " has ended, and holds no room.\n" + entry.ending + "\n");
  }
  if (entry.pod.node.empty()) return Printable(key + " is being deleted, and has no node.\n");
  const NodeInfo* info = cluster.FindNode(entry.pod.node);
  if (info == nullptr) {
    return Printable(key + " is bound to " + entry.pod.node + ", but there is no such Node.\n");
  }
  return Printable(Bound(entry.pod, cluster.placements[pod], *info, cluster.policy));
}

}  // namespace berth::cli
