#include "core/model/report.h"

namespace berth {
namespace {

constexpr std::string_view kModeNames[] = {"observe", "schedule", "enforce"};

template <typename Items, typename Matches>
int IndexOf(const Items& items, Matches matches) {
  const auto found = std::find_if(items.begin(), items.end(), matches);
  return found == items.end() ? -1 : static_cast<int>(found - items.begin());
}

}  // namespace

std::string_view ModeName(Mode mode) { return kModeNames[static_cast<int>(mode)]; }

std::optional<Mode> ModeNamed(std::string_view name) {
  for (const Mode mode : {Mode::kObserve, Mode::kSchedule, Mode::kEnforce}) {
    if (ModeName(mode) == name) return mode;
  }
  return std::nullopt;
}

int Report::NumaIndex(int id) const {
  return IndexOf(numa_nodes, [id](const NumaNode& numa) { return numa.id == id; });
}

int Report::DiskIndex(std::string_view id) const {
  return IndexOf(disks, [id](const Disk& disk) { return disk.id == id; });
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

}  // namespace berth
