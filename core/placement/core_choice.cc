#include "core/placement/core_choice.h"

#include <algorithm>
#include <map>

namespace berth {
namespace {

using CoresByCache = std::map<int, std::vector<const Core*>>;

// Moves up to `count` cores from the end of `cores` into `cpus`, and counts `count` down.
void TakeCores(std::vector<const Core*>& cores, int& count, IdSet& cpus) {
  for (; count > 0 && !cores.empty(); --count, cores.pop_back())
    cpus.insert(cores.back()->cpus.begin(), cores.back()->cpus.end());
}

// Takes the smallest cache that suffices, and while none does, the largest.
void TakeFromFewestCaches(CoresByCache& caches, int& count, IdSet& cpus) {
  while (count > 0 && !caches.empty()) {
    const auto cost = [count](const CoresByCache::value_type& cache) {
      const auto size = std::ssize(cache.second);
      return std::tuple(size < count, size < count ? -size : size, -cache.first);
    };
    const auto best = std::ranges::min_element(caches, {}, cost);
    TakeCores(best->second, count, cpus);
    caches.erase(best);
  }
}

}  // namespace

IdSet ChooseCores(std::span<const Core> cores, const IdSet& taken, const IdSet& held, int count) {
  CoresByCache own;
  CoresByCache free;
  for (const Core& core : cores) {
    if (!Common(core.cpus, taken).empty()) continue;
    (Without(core.cpus, held).empty() ? own : free)[core.cache].push_back(&core);
  }
  std::vector<int> own_caches;
  for (const auto& [cache, list] : own) own_caches.push_back(cache);
  IdSet cpus;
  TakeFromFewestCaches(own, count, cpus);
  for (const int cache : own_caches) TakeCores(free[cache], count, cpus);
  TakeFromFewestCaches(free, count, cpus);
  return count == 0 ? cpus : IdSet();
}

}  // namespace berth
