#include <fmt/format.h>

#include <algorithm>

#include "cli/plan/plan.h"
#include "cli/shared/table.h"
#include "support/yaml.h"

namespace berth::cli {
namespace {

template <typename Items>
std::string ListOrDash(const Items& items) {
  return items.empty() ? "-" : fmt::format("{}", fmt::join(items, ","));
}

std::vector<int> PossibleNumaNodes(const Placement& placement) {
  std::vector<int> ids;
  for (const PossibleNumaNode& numa : placement.possible) ids.push_back(numa.id);
  return ids;
}

// "0,1" for a pod that gets both NUMA nodes, and "0 or 1" for one where the kubelet will choose.
std::string NumaColumn(const Planned& planned) {
  if (planned.unpinned) return "unpinned";
  if (planned.placement.possible.empty()) return ListOrDash(planned.placement.numa_nodes);
  return fmt::format("{}", fmt::join(PossibleNumaNodes(planned.placement), " or "));
}

std::vector<std::string> DiskPaths(const Planned& planned) {
  const Report& report = planned.node_info->node.report();
  std::vector<std::string> paths;
  for (const auto* ids : {&planned.placement.disks, &planned.placement.volume_disks}) {
    for (const std::string& id : *ids) {
      const std::string& path = report.disks[report.DiskIndex(id)].path;
      paths.push_back(path.empty() ? id : path);
    }
  }
  return paths;
}

}  // namespace

std::string PlanAsText(const std::vector<Planned>& plan) {
  if (plan.empty()) return "There are no pods to place.\n";
  const bool one_namespace = std::all_of(plan.begin(), plan.end(), [&](const Planned& planned) {
    return planned.pod->ns == plan.front().pod->ns;
  });
  Table table("llll");
  table.Add({"POD", "NODE", "NUMA", "DISKS"});
  std::size_t placed = 0;
  std::size_t preempted = 0;
  for (const Planned& planned : plan) {
    const std::string name = one_namespace ? planned.pod->name : planned.pod->Key();
    if (planned.node_info == nullptr) {
      table.Add({name, "refused: " + planned.reason});
      continue;
    }
    ++placed;
    table.Add({name, planned.node_info->object.name, NumaColumn(planned),
               ListOrDash(DiskPaths(planned))});
    for (const kube::Pod* victim : planned.victims) {
      ++preempted;
      table.Add(
          {fmt::format("  preempts {} ({})", victim->Key(), DescribePriority(victim->demand))});
    }
  }
  return fmt::format("{}\n{} placed, {} refused{}.\n", table.Render(), placed, plan.size() - placed,
                     preempted == 0 ? "" : fmt::format(", {} preempted", preempted));
}

std::string PlanAsJson(std::span<const Planned> plan) {
  JsonWriter out;
  out.BeginObject().Key("pods").BeginArray();
  for (const Planned& planned : plan) {
    const bool placed = planned.node_info != nullptr;
    out.BeginObject().Field("name", planned.pod->name).Field("namespace", planned.pod->ns);
    placed ? out.Field("node", planned.node_info->object.name) : out.Key("node").Null();
    out.Key("numaNodes").Ints(planned.placement.numa_nodes);
    if (!planned.placement.possible.empty()) {
      out.Key("possibleNumaNodes").Ints(PossibleNumaNodes(planned.placement));
    }
    out.Key("disks").Strings(planned.placement.disks);
    if (!planned.placement.volume_disks.empty()) {
      out.Key("volumeDisks").Strings(planned.placement.volume_disks);
    }
    if (!planned.victims.empty()) {
      out.Key("victims").BeginArray();
      for (const kube::Pod* victim : planned.victims) {
        out.BeginObject().Field("name", victim->name).Field("namespace", victim->ns);
        victim->demand.spare ? out.Key("spare").Bool(true)
                             : out.Key("priority").Int(victim->demand.priority);
        out.EndObject();
      }
      out.EndArray();
    }
    placed ? out.Key("reason").Null() : out.Field("reason", planned.reason);
    out.EndObject();
  }
  return out.EndArray().EndObject().Take();
}

std::string PlanAsYaml(std::span<const Planned> plan) {
  // The conversion takes 6 KB of memory for each pod, so it gets a part of the list at a time.
  constexpr std::size_t kPart = 1000;
  std::string yaml;
  for (std::size_t at = 0; at == 0 || at < plan.size(); at += kPart) {
    const std::string part =
        JsonToYaml(PlanAsJson(plan.subspan(at, std::min(kPart, plan.size() - at))));
    yaml.append(part, at == 0 ? 0 : part.find('\n') + 1);
  }
  return yaml;
}

}  // namespace berth::cli
