#include "deviceplugin/state/slots.h"

#include <fmt/core.h>

#include "core/text.h"

namespace berth::plugin {
namespace {

constexpr std::string_view kNumaPrefix = "numa-";

template <typename Items>
bool Has(const Items& items, const std::string& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

}  // namespace

std::string PoolOf(const std::string& slot) { return slot.substr(0, slot.rfind('/')); }

std::string NumaPool(int id) { return fmt::format("{}{}", kNumaPrefix, id); }

std::optional<int> NumaIdOf(const std::string& pool) {
  if (!pool.starts_with(kNumaPrefix)) return std::nullopt;
  return ParseInteger(pool.substr(kNumaPrefix.size()));
}

std::vector<std::string> PoolsOf(const Placement& placement, Scope kind) {
  if (kind == Scope::kDisk) return placement.disks;
  std::vector<std::string> pools;
  pools.reserve(placement.numa_nodes.size());
  for (const int id : placement.numa_nodes) pools.push_back(NumaPool(id));
  return pools;
}

void SetPools(Placement& placement, Scope kind, const std::vector<std::string>& pools) {
  if (kind == Scope::kDisk) {
    placement.disks = pools;
    return;
  }
  placement.numa_nodes.clear();
  for (const std::string& pool : pools) {
    if (const std::optional<int> id = NumaIdOf(pool)) placement.numa_nodes.push_back(*id);
  }
}

SlotIds AdvertisedSlots(const Report& report, Scope kind, const SlotIds& held, Amount at_least) {
  std::vector<std::pair<std::string, Amount>> pools;
  const auto add = [&](std::string name, const Supplies& supplies) {
    if (const Supply* slots = FindResource(supplies, SlotResource(kind))) {
      pools.emplace_back(std::move(name), report.mode == Mode::kObserve ? 0 : slots->Capacity());
    }
  };
  for (const NumaNode& numa : report.numa_nodes) add(NumaPool(numa.id), numa.resources);
  for (const Disk& disk : report.disks) add(disk.id, disk.resources);

  SlotIds slots = held;
  for (const auto& [pool, count] : pools) {
    for (Amount slot = 0; slot < count; ++slot) slots.insert(fmt::format("{}/{}", pool, slot));
  }
  for (Amount slot = 0; !pools.empty() && std::ssize(slots) < at_least; ++slot) {
    for (const auto& pool : pools) {
      if (std::ssize(slots) < at_least) slots.insert(fmt::format("{}/{}", pool.first, slot));
    }
  }
  return slots;
}

std::vector<std::string> PickSlots(const SlotRequest& request,
                                   const std::vector<std::string>& wanted,
                                   const std::set<std::string>& avoided) {
  std::vector<std::string> picked = request.must_include;
  std::map<std::string, int> taken;
  for (const std::string& slot : picked) ++taken[PoolOf(slot)];
  std::map<std::string, std::vector<const std::string*>> free;
  for (const std::string& slot : request.available) {
    if (!Has(picked, slot)) free[PoolOf(slot)].push_back(&slot);
  }

  while (picked.size() < request.size && !free.empty()) {
    const auto rank = [&](const auto& pool) {
      const auto position = std::find(wanted.begin(), wanted.end(), pool.first);
      return std::tuple(position == wanted.end() && avoided.contains(pool.first), taken[pool.first],
                        position - wanted.begin(), -std::ssize(pool.second));
    };
    const auto best = std::min_element(
        free.begin(), free.end(), [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
    // The lowest number, so that the slots past a shrunken capacity fall out of use.
    std::vector<const std::string*>& slots = best->second;
    const auto lowest = std::min_element(slots.begin(), slots.end(), [](auto* a, auto* b) {
      return a->size() != b->size() ? a->size() < b->size() : *a < *b;
    });
    picked.push_back(**lowest);
    ++taken[best->first];
    slots.erase(lowest);
    if (slots.empty()) free.erase(best);
  }
  return picked;
}

std::vector<std::string> ActualPools(const std::vector<std::string>& planned, const SlotIds& held) {
  std::set<std::string> used;
  for (const std::string& slot : held) used.insert(PoolOf(slot));
  std::vector<std::string> pools = planned;
  for (const std::string& pool : used) {
    if (Has(pools, pool)) continue;
    const auto unused = std::find_if(pools.begin(), pools.end(),
                                     [&](const std::string& each) { return !used.contains(each); });
    if (unused != pools.end()) {
      *unused = pool;
    } else {
      pools.push_back(pool);
    }
  }
  return pools;
}

}  // namespace berth::plugin
