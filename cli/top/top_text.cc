#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/shared/faults.h"
#include "cli/shared/table.h"
#include "cli/top/top.h"
#include "core/units/quantity.h"

namespace berth::cli {
namespace {

// The parts of a bar differ in shape as well as in colour.
struct Ink {
  std::string_view meaning;
  std::string_view ascii;
  std::string_view block;
  int colour;  // An ANSI code.
};
constexpr Ink kRequested{"requested", "#", "█", 34};
constexpr Ink kOutside{"taken by other load", "~", "▒", 33};
constexpr Ink kFree{"free", ".", "·", 32};
constexpr Ink kOverbooked{"overbooked", "!", "▓", 31};

std::string Paint(const Ink& ink, int cells, const TopStyle& style) {
  std::string text;
  for (int i = 0; i < cells; ++i) text += style.terminal ? ink.block : ink.ascii;
  return style.colour && cells > 0 ? fmt::format("\x1b[{}m{}\x1b[0m", ink.colour, text) : text;
}

Table::Cell Bar(const Gauge& gauge, int width, const TopStyle& style) {
  const auto cells = [&](Amount amount) {
    const double share = static_cast<double>(amount) / std::max<Amount>(gauge.capacity, 1);
    return static_cast<int>(std::lround(std::clamp(share, 0.0, 1.0) * width));
  };
  // Something requested always shows, however little it is.
  const int requested = std::max(cells(gauge.requested), gauge.requested > 0 ? 1 : 0);
  const int taken =
      gauge.room <= 0 ? width : std::max(requested, cells(gauge.capacity - gauge.room));
  const int outside = gauge.capacity > 0 ? taken - requested : 0;
  return {Paint(gauge.requested > gauge.capacity ? kOverbooked : kRequested, requested, style) +
              Paint(kOutside, outside, style) + Paint(kFree, width - requested - outside, style),
          static_cast<std::size_t>(width)};
}

std::string Legend(const TopStyle& style) {
  std::vector<std::string> parts;
  for (const Ink& ink : {kRequested, kOutside, kFree, kOverbooked}) {
    parts.push_back(fmt::format("{} {}", Paint(ink, 2, style), ink.meaning));
  }
  return fmt::format("\n{}\n", fmt::join(parts, "   "));
}

std::string Figure(Amount amount, Unit unit) {
  return amount < 0 ? "-" + FormatAmount(-amount, unit) : FormatAmount(amount, unit);
}
std::string FigureOrDash(Amount amount, Unit unit) {
  return amount == 0 ? "-" : Figure(amount, unit);
}

std::string PoolLabel(const PoolView& pool, const TopStyle& style) {
  if (pool.numa != nullptr) return fmt::format("numa {}", pool.numa->id);
  if (pool.disk == nullptr) return "whole node";
  return DiskLabel(*pool.disk, style);
}

std::string PoolDetails(const PoolView& pool) {
  if (pool.numa != nullptr) return "cpus " + pool.numa->cpus;
  if (pool.disk == nullptr) return "";
  std::vector<std::string> details = {pool.disk->id};
  if (!pool.disk->disk_class.empty()) details.push_back(pool.disk->disk_class);
  if (!pool.disk->numa_nodes.empty()) {
    details.push_back(fmt::format("numa {}", fmt::join(pool.disk->numa_nodes, ",")));
  }
  if (pool.disk->is_default) details.emplace_back("default");
  return fmt::format("{}", fmt::join(details, ", "));
}

void AddPool(const PoolView& pool, const TopStyle& style, int bar_width, Table& table) {
  bool first = true;
  for (const Gauge& gauge : pool.gauges) {
    // A NUMA node has hundreds of slots, which matter only when they run out.
    if (gauge.resource == kNuma && !style.wide && gauge.room > gauge.requested) continue;
    if (gauge.resource == kExclusiveCores && !style.wide && gauge.requested == 0) continue;
    std::vector<Table::Cell> row = {
        first ? "  " + PoolLabel(pool, style) : "",
        ResourceLabel(gauge.resource, style) + (gauge.assumed ? "?" : ""),
        Bar(gauge, bar_width, style)};
    const auto add = [&](Amount amount) { row.emplace_back(FigureOrDash(amount, gauge.unit)); };
    if (style.wide) {
      add(gauge.physical);
      add(gauge.capacity);
    }
    for (const Amount amount : {gauge.requested, gauge.external, gauge.unreserved}) add(amount);
    row.emplace_back(gauge.closed ? "closed" : Figure(gauge.room, gauge.unit));
    if (style.wide && first) row.emplace_back(PoolDetails(pool));
    table.Add(std::move(row));
    first = false;
  }
}

// What one line says about a node, or about all of them.
struct Totals {
  Gauge cpu;
  Gauge memory;
  std::optional<Amount> best_numa_cpu;
  std::optional<Amount> disk_slots;

  void Add(const NodeView& node) {
    for (const auto& [sum, resource] : {std::pair(&cpu, kCpu), std::pair(&memory, kMemory)}) {
      const Gauge gauge = node.Whole(resource);
      sum->capacity = SaturatingAdd(sum->capacity, gauge.capacity);
      sum->requested = SaturatingAdd(sum->requested, gauge.requested);
      sum->room = SaturatingAdd(sum->room, std::max<Amount>(gauge.room, 0));
    }
    for (const PoolView& pool : node.pools) {
      if (pool.scope == Scope::kNode) continue;
      const Gauge* gauge = FindResource(pool.gauges, pool.numa != nullptr ? kCpu : kDisk);
      if (gauge == nullptr) continue;
      const Amount room = gauge->closed ? 0 : std::max<Amount>(gauge->room, 0);
      if (pool.numa != nullptr) {
        best_numa_cpu = std::max(best_numa_cpu.value_or(0), room);
      } else {
        disk_slots = SaturatingAdd(disk_slots.value_or(0), room);
      }
    }
  }

  std::vector<Table::Cell> Row(const std::string& name, const std::string& problems,
                               const TopStyle& style) const {
    const int width = style.wide ? 20 : 7;
    return {name,
            Bar(cpu, width, style),
            Figure(cpu.room, Unit::kCores),
            best_numa_cpu ? Figure(*best_numa_cpu, Unit::kCores) : "-",
            Bar(memory, width, style),
            Figure(memory.room, Unit::kBytes),
            disk_slots ? Figure(*disk_slots, Unit::kCount) : "-",
            problems};
  }
};

// Cloud nodes share a long domain, which tells nothing apart.
std::string NodeLabel(const std::string& name, const TopStyle& style) {
  constexpr std::size_t kWidth = 17;
  if (style.wide || name.size() <= kWidth) return name;
  return Shorten(name.substr(0, name.find('.')), kWidth);
}

void AddSpareLines(const NodeView& node, Table& table) {
  table.Add(
      {fmt::format("  lent: {} cpu and {} to {} spare pod(s)",
                   Figure(node.Whole(kSpareCpu).requested, Unit::kCores),
                   Figure(node.Whole(kSpareMemory).requested, Unit::kBytes), node.spare_pods)});
  std::vector<std::string> counts;
  for (const auto& [reason, count] : node.node_info->node.report().taken_back)
    counts.push_back(fmt::format("{} for {}", count, reason));
  if (!counts.empty())
    table.Add({fmt::format("  spare pods evicted since the plugin started: {}",
                           fmt::join(counts, ", "))});
  for (const auto& [pod, reclaim] : node.reclaimed)
    table.Add({fmt::format("  evicting {}: {}", pod->Key(), reclaim->message)});
}

Table PoolTable(const std::vector<NodeView>& nodes, const TopStyle& style, int bar_width) {
  Table table(style.wide ? "lllrrrrrrl" : "lllrrrr");
  if (style.wide) {
    table.Add({"NODE / POOL", "RESOURCE", "USE", "PHYSICAL", "CAPACITY", "REQUESTED", "OUTSIDE",
               "EXCESS", "ROOM", "DETAILS"});
  } else {
    table.Add({"NODE / POOL", "RESOURCE", "USE", "REQUESTED", "OUTSIDE", "EXCESS", "ROOM"});
  }
  for (const NodeView& node : nodes) {
    table.Add({node.node_info->object.name});
    for (const NodeView::Problem& problem : node.problems) table.Add({"  ! " + problem.detail});
    for (const NodeView::Held& held : node.holds) table.Add({"  held: " + held.text});
    for (const auto& [pod, cpus] : node.exclusive)
      table.Add({fmt::format("  exclusive: {} for {}", ExclusiveLabel(*cpus), pod->Key())});
    if (node.Lends()) AddSpareLines(node, table);
    for (const PoolView& pool : node.pools) AddPool(pool, style, bar_width, table);
  }
  return table;
}

bool HasAssumedCapacity(const NodeView& node) {
  return std::ranges::any_of(node.pools, [](const PoolView& pool) {
    return std::ranges::any_of(pool.gauges, &Gauge::assumed);
  });
}

}  // namespace

std::string ResourceLabel(Resource resource, const TopStyle& style) {
  std::string name(resource.name());
  if (style.wide) return name;
  if (IsSlotResource(resource)) return "slots";
  if (resource.IsBuiltIn() || resource == kExclusiveCores) return name.substr(name.find('-') + 1);
  if (resource == kSpareMemory) return "spare-mem";
  if (resource.IsHugePages()) return "huge" + name.substr(name.find('-'));
  return Shorten(name.substr(name.find('/') + 1), 9);
}

std::string DiskLabel(const Disk& disk, const TopStyle& style) {
  return style.wide ? DiskLabel(disk) : Shorten(DiskLabel(disk), 14);
}

std::string ExclusiveLabel(const ExclusiveCpus& exclusive) {
  std::string label = "CPUs " + exclusive.cpus;
  if (exclusive.external == 0) return label;
  return fmt::format("{} (outside load: {})", label, Figure(exclusive.external, Unit::kCores));
}

std::string PoolsAsText(const std::vector<NodeView>& nodes, const TopStyle& style) {
  // The bars take what the figures leave of 80 columns.
  constexpr int kWidestBar = 14;
  const int too_wide = static_cast<int>(PoolTable(nodes, style, kWidestBar).Width()) - 80;
  const int bar_width = style.wide ? 24 : kWidestBar - std::clamp(too_wide, 0, 10);
  return PoolTable(nodes, style, bar_width).Render() + Legend(style) +
         (std::ranges::any_of(nodes, HasAssumedCapacity)
              ? "? The capacity is a guess. Measure it with kubectl berth calibrate.\n"
              : "");
}

std::string NodesAsText(const std::vector<NodeView>& nodes, const TopStyle& style) {
  Table table("llrrlrrl");
  table.Add({"NODE", "CPU", "ROOM", "1-NUMA", "MEMORY", "ROOM", "SLOTS", "PROBLEM"});
  Totals all;
  int troubled = 0;
  for (const NodeView& node : nodes) {
    std::vector<std::string> words;
    for (const NodeView::Problem& problem : node.problems) {
      if (words.empty() || style.wide) words.push_back(problem.word);
    }
    troubled += words.empty() ? 0 : 1;
    if (!node.holds.empty() && (words.empty() || style.wide))
      words.push_back(fmt::format("({} held)", node.holds.size()));
    if (node.spare_pods > 0 && (words.empty() || style.wide))
      words.push_back(fmt::format("({} spare)", node.spare_pods));
    Totals own;
    own.Add(node);
    all.Add(node);
    table.Add(own.Row(NodeLabel(node.node_info->object.name, style),
                      fmt::format("{}", fmt::join(words, ", ")), style));
  }
  table.Add(all.Row(fmt::format("all {}", nodes.size()),
                    troubled != 0 ? fmt::format("on {}", troubled) : "", style));
  return table.Render() + Legend(style) +
         "1-NUMA: the most CPU that fits one NUMA node. SLOTS: free disk slots.\n"
         "For NUMA nodes and disks, name a node or add --view pools.\n";
}

}  // namespace berth::cli
