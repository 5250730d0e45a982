// The choice of exclusive cores, on captures of real machines.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "deviceplugin/host/topology.h"
#include "tests/deviceplugin/captures.h"

namespace berth::plugin {
namespace {

const std::map<std::string, Topology>& RealTopologies() {
  static const auto& topologies = *new std::map<std::string, Topology>([] {
    std::map<std::string, Topology> all;
    for (const char* name : kCaptures)
      all[name] = ReadTopology({.root = CaptureRoot(name)}, {}).value();
    return all;
  }());
  return topologies;
}

TEST(Cores, AreThoseOfTheRealMachines) {
  // For the first NUMA node, read from each capture's thread_siblings and shared_cpu_map files.
  const std::map<std::string, std::string> expected = {
      {"32em64t-2n8c+dax+nvme+mic+dimms", "8 cores of 1 in 1 caches"},
      {"48amd64-4pa2n6c-sparse", "6 cores of 1 in 1 caches"},
      {"nvidiagpunumanodes", "4 cores of 4 in 2 caches"},
      {"offline-cpu0-node0", "8 cores of 1 in 1 caches"},
      {"8em64t-2s2ca2c-buggynuma", "8 cores of 1 in 4 caches"},
      {"2arm-2c", "2 cores of 1 in 1 caches"},
      {"256ia64-64n2s2c", "4 cores of 1 in 2 caches"}};
  for (const auto& [name, topology] : RealTopologies()) {
    const Topology::Numa& numa = topology.numa.front();
    IdSet caches;
    for (const Core& core : numa.cores) caches.insert(core.cache);
    EXPECT_EQ(fmt::format("{} cores of {} in {} caches", numa.cores.size(), numa.threads_per_core(),
                          caches.size()),
              expected.at(name))
        << name;
  }
}

// By trying every set of caches.
int FewestCaches(const std::vector<Core>& cores, const IdSet& taken, int count) {
  std::map<int, int> by_cache;
  for (const Core& core : cores) by_cache[core.cache] += taken.contains(*core.cpus.begin()) ? 0 : 1;
  int fewest = INT32_MAX;
  for (unsigned set = 1; set < 1U << by_cache.size(); ++set) {
    int found = 0;
    unsigned bit = 1;
    for (const auto& [cache, free] : by_cache)
      found += (set & std::exchange(bit, bit << 1)) != 0 ? free : 0;
    if (found >= count) fewest = std::min(fewest, std::popcount(set));
  }
  return fewest;
}

// Each real NUMA node, and each whole machine of few caches as one, as with NUMA off in its
// firmware.
std::vector<std::vector<Core>> RealCoreSets() {
  std::vector<std::vector<Core>> sets;
  for (const auto& [name, topology] : RealTopologies()) {
    sets.push_back(topology.numa.front().cores);
    sets.push_back(topology.numa.back().cores);
    if (topology.cpus.size() > 64) continue;
    sets.emplace_back();
    for (const Topology::Numa& numa : topology.numa)
      sets.back().insert(sets.back().end(), numa.cores.begin(), numa.cores.end());
  }
  return sets;
}

RC_GTEST_PROP(Cores, AreWholeNeverOverlapAndShareTheFewestCaches, ()) {
  const auto up_to = [](auto most) {
    return *rc::gen::resize(100, rc::gen::inRange(0, static_cast<int>(most) + 1));
  };
  const std::vector<std::vector<Core>> sets = RealCoreSets();
  const std::vector<Core>& cores = sets[up_to(sets.size() - 1)];
  const std::size_t threads = cores.front().cpus.size();
  std::vector<IdSet> pods(6);
  IdSet taken;
  for (int step = 0; step < 12; ++step) {
    IdSet& held = pods[up_to(pods.size() - 1)];
    taken = Without(taken, held);
    const bool resizes = up_to(2) == 0;
    if (!resizes) held.clear();
    const int count = 1 + up_to(cores.size() / 3);
    const IdSet chosen = ChooseCores(cores, taken, held, count);
    const bool can = (cores.size() - count) * threads >= taken.size();
    RC_ASSERT(chosen.size() == (can ? count * threads : 0));
    RC_ASSERT(Common(chosen, taken).empty());
    IdSet caches;
    for (const Core& core : cores) {
      if (Common(core.cpus, chosen).empty()) continue;
      RC_ASSERT(Common(core.cpus, chosen) == core.cpus);
      caches.insert(core.cache);
    }
    if (can && held.empty()) RC_ASSERT(std::ssize(caches) == FewestCaches(cores, taken, count));
    if (can) RC_ASSERT(Common(chosen, held).size() == std::min(chosen.size(), held.size()));
    held = chosen;
    taken.insert(chosen.begin(), chosen.end());
  }
}

TEST(Cores, ASmallPodLeavesTheEmptyCacheToALargeOne) {
  const std::vector<Core> cores = {{{0}, 0}, {{1}, 0}, {{2}, 2}, {{3}, 2}};
  EXPECT_EQ(ChooseCores(cores, {1}, {}, 1), IdSet{0});
  EXPECT_EQ(ChooseCores(cores, {}, {}, 1), IdSet{3});
  EXPECT_EQ(ChooseCores(cores, {3}, {0}, 2), (IdSet{0, 1}));
}

}  // namespace
}  // namespace berth::plugin
