#include "core/model/report.h"

#include <fmt/core.h>

#include "core/text.h"
#include "core/units/quantity.h"

namespace berth {
namespace {

constexpr std::string_view kModeNames[] = {"observe", "schedule", "enforce"};

template <typename Items, typename Matches>
int IndexOf(const Items& items, Matches matches) {
  const auto found = std::find_if(items.begin(), items.end(), matches);
  return found == items.end() ? -1 : static_cast<int>(found - items.begin());
}

std::string PoolName(const Report& report, Scope kind, const std::string& id) {
  const int disk = kind == Scope::kDisk ? report.DiskIndex(id) : -1;
  const bool has_path = disk >= 0 && !report.disks[disk].path.empty();
  return fmt::format("{} {}", PoolNoun(kind), has_path ? report.disks[disk].path : id);
}

}  // namespace

std::string_view ModeName(Mode mode) { return kModeNames[static_cast<int>(mode)]; }

std::optional<Mode> ModeNamed(std::string_view name) {
  for (const Mode mode : {Mode::kObserve, Mode::kSchedule, Mode::kEnforce}) {
    if (ModeName(mode) == name) return mode;
  }
  return std::nullopt;
}

std::string_view ReasonName(Reclaim::Reason reason) {
  constexpr std::string_view kNames[] = {"memory", "cpu", "disk"};
  return kNames[static_cast<int>(reason)];
}

int Report::NumaIndex(int id) const {
  return IndexOf(numa_nodes, [id](const NumaNode& numa) { return numa.id == id; });
}

int Report::DiskIndex(std::string_view id) const {
  return IndexOf(disks, [id](const Disk& disk) { return disk.id == id; });
}

Amount Disk::HeldForVolumes() const {
  Amount sum = 0;
  for (const auto& [holder, space] : holds) {
    if (holder.starts_with(kVolumeHoldPrefix)) sum = SaturatingAdd(sum, space);
  }
  return sum;
}

int Report::DiskIndexOfClass(const std::string& storage_class) const {
  for (int index = 0; index < std::ssize(disks); ++index) {
    if (std::ranges::count(disks[index].storage_classes, storage_class) != 0) return index;
  }
  return -1;
}

int Report::DefaultDiskIndex() const {
  return IndexOf(disks, [](const Disk& disk) { return disk.is_default; });
}

const Supplies& Report::SuppliesOf(PoolRef pool) const {
  if (pool.scope == Scope::kNode) return resources;
  return pool.scope == Scope::kNuma ? numa_nodes[pool.index].resources
                                    : disks[pool.index].resources;
}

void Report::ForEachPool(absl::FunctionRef<void(PoolRef, const Supplies&)> visit) const {
  visit({}, resources);
  for (const Scope kind : kPoolKinds) {
    for (int index = 0; index < pool_count(kind); ++index)
      visit({kind, index}, SuppliesOf({kind, index}));
  }
}

std::optional<PoolRef> Report::PoolAt(const Placement& placement, Scope kind,
                                      std::size_t position) const {
  const int index = kind == Scope::kNuma ? NumaIndex(placement.numa_nodes[position])
                                         : DiskIndex(placement.disks[position]);
  return index >= 0 ? std::optional(PoolRef{kind, index}) : std::nullopt;
}

void Report::AddTo(Placement& placement, PoolRef pool) const {
  if (pool.scope == Scope::kNuma) {
    placement.numa_nodes.push_back(numa_nodes[pool.index].id);
  } else {
    placement.disks.push_back(disks[pool.index].id);
  }
}

std::string Report::PoolId(PoolRef pool) const {
  return pool.scope == Scope::kNuma ? std::to_string(numa_nodes[pool.index].id)
                                    : disks[pool.index].id;
}

std::optional<PoolRef> Report::FindPool(Scope kind, std::string_view id) const {
  for (int index = 0; index < pool_count(kind); ++index) {
    if (PoolId({kind, index}) == id) return PoolRef{kind, index};
  }
  return std::nullopt;
}

std::string Describe(const Shortfall& shortfall, const Report& report) {
  const Unit unit = TypeOf(shortfall.resource, {}).value_or(ResourceType{}).unit;
  std::string text = fmt::format("{} has {} of {} left for pods that reserved {}",
                                 PoolName(report, shortfall.scope, shortfall.pool),
                                 FormatAmount(shortfall.available, unit), shortfall.resource.name(),
                                 FormatAmount(shortfall.reserved, unit));
  const std::optional<PoolRef> pool = report.FindPool(shortfall.scope, shortfall.pool);
  const Supply* supply =
      pool ? FindResource(report.SuppliesOf(*pool), shortfall.resource) : nullptr;
  if (supply == nullptr) return text;
  std::vector<std::string> causes;
  if (supply->external > 0) {
    causes.push_back("processes outside Kubernetes use " + FormatAmount(supply->external, unit));
  }
  if (supply->unreserved > 0) {
    causes.push_back(fmt::format("pods use {} that they did not reserve",
                                 FormatAmount(supply->unreserved, unit)));
  }
  if (!causes.empty()) text += ", because " + Join(causes, " and ");
  return supply->assumed ? text + " (its capacity is assumed, and may be higher)" : text;
}

std::string Describe(const Placement& placement, const Report& report) {
  std::vector<std::string> names;
  names.reserve(placement.numa_nodes.size());
  for (const int id : placement.numa_nodes) {
    names.push_back(PoolName(report, Scope::kNuma, std::to_string(id)));
  }
  if (!placement.possible.empty()) names.emplace_back("the NUMA nodes of its devices");
  for (const auto* ids : {&placement.disks, &placement.volume_disks}) {
    for (const std::string& id : *ids) {
      std::string name = PoolName(report, Scope::kDisk, id);
      if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
    }
  }
  return names.empty() ? "the node as a whole" : Join(names, ", ");
}

}  // namespace berth
