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

}  // namespace berth
