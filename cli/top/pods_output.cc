#include <fmt/core.h>

#include "cli/shared/table.h"
#include "cli/top/pods.h"
#include "core/units/quantity.h"

namespace berth::cli {
namespace {

// Returns null for a pool that is no disk, or that the report no longer lists.
const Disk* DiskOf(const UsageView& usage, const Report& report) {
  const int index = usage.scope == Scope::kDisk ? report.DiskIndex(usage.pool) : -1;
  return index < 0 ? nullptr : &report.disks[index];
}

std::string UsagePoolLabel(const UsageView& usage, const Report& report, const TopStyle& style) {
  if (usage.scope == Scope::kNode) return "whole node";
  if (usage.scope == Scope::kNuma) return "numa " + usage.pool;
  const Disk* disk = DiskOf(usage, report);
  return DiskLabel(disk != nullptr ? *disk : Disk{.id = usage.pool}, style);
}

const ExclusiveCpus* ExclusiveCpusOf(const PodView& view) {
  const auto& exclusive = view.node_info->node.report().exclusive;
  const auto own = exclusive.find(view.entry->pod.uid);
  return own != exclusive.end() ? &own->second : nullptr;
}

void AddPodRows(const PodView& view, const TopStyle& style, Table& table) {
  table.Add({view.entry->pod.Key() + " on " + view.entry->pod.node});
  for (const std::string& problem : view.problems) table.Add({"  ! " + problem});
  if (const ExclusiveCpus* own = ExclusiveCpusOf(view))
    table.Add({"  exclusive: " + ExclusiveLabel(*own)});
  const UsageView* above = nullptr;
  for (const UsageView& usage : view.usages) {
    const Unit unit = TypeOf(usage.resource, {}).value_or(ResourceType{}).unit;
    const auto figure = [&](std::optional<Amount> amount) {
      return amount ? FormatAmount(*amount, unit) : "-";
    };
    const bool same_pool =
        above != nullptr && above->scope == usage.scope && above->pool == usage.pool;
    table.Add({same_pool ? "" : "  " + UsagePoolLabel(usage, view.node_info->node.report(), style),
               ResourceLabel(usage.resource, style),
               usage.reserved > 0 ? figure(usage.reserved) : "-", figure(usage.limit),
               figure(usage.used),
               usage.throttled_percent ? fmt::format("{}%", *usage.throttled_percent) : "-"});
    above = &usage;
  }
}

void WriteUsageView(const UsageView& usage, const Report& report, JsonWriter& out) {
  out.BeginObject().Field("scope", ScopeName(usage.scope));
  if (usage.scope != Scope::kNode) out.Field("pool", usage.pool);
  if (const Disk* disk = DiskOf(usage, report)) out.Field("path", disk->path);
  out.Field("resource", usage.resource.name());
  const std::pair<const char*, std::optional<Amount>> figures[] = {
      {"reserved", usage.reserved}, {"limit", usage.limit}, {"used", usage.used}};
  for (const auto& [name, amount] : figures) {
    if (amount) out.Field(name, FormatQuantity(*amount, usage.resource));
  }
  if (usage.throttled_percent) out.Key("throttledPercent").Int(*usage.throttled_percent);
  out.EndObject();
}

}  // namespace

std::string PodsAsText(const std::vector<PodView>& pods, const TopStyle& style) {
  Table table("llrrrr");
  table.Add({"POD / POOL", "RESOURCE", "RESERVED", "LIMIT", "USED", "THROTTLED"});
  for (const PodView& view : pods) AddPodRows(view, style, table);
  return table.Render();
}

std::string PodsAsJson(const std::vector<PodView>& pods) {
  JsonWriter out;
  out.BeginObject().Key("pods").BeginArray();
  for (const PodView& view : pods) {
    const kube::Pod& pod = view.entry->pod;
    out.BeginObject().Field("name", pod.name).Field("namespace", pod.ns).Field("node", pod.node);
    out.Key("numaNodes")
        .Ints(view.placement->numa_nodes)
        .Key("disks")
        .Strings(view.placement->disks);
    out.Key("volumeDisks").Strings(view.placement->volume_disks);
    if (const ExclusiveCpus* own = ExclusiveCpusOf(view)) out.Field("exclusiveCpus", own->cpus);
    out.Key("problems").Strings(view.problems).Key("resources").BeginArray();
    for (const UsageView& usage : view.usages)
      WriteUsageView(usage, view.node_info->node.report(), out);
    out.EndArray().EndObject();
  }
  return out.EndArray().EndObject().Take();
}

}  // namespace berth::cli
