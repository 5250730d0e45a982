// Place() where it has the most to choose from.
#include <benchmark/benchmark.h>

#include <bit>

#include "core/placement/place.h"

namespace berth {
namespace {

// 64 NUMA nodes in a tree of distances, with a disk on every eighth, and all with room.
Report LargeMachine() {
  Report report;
  for (unsigned id = 0; id < 64; ++id) {
    NumaNode& numa = report.numa_nodes.emplace_back();
    numa.id = static_cast<int>(id);
    numa.resources = {{.resource = kCpu, .physical = 8000, .external = id * 37 % 1000},
                      {.resource = kMemory, .physical = Amount{32} << 30}};
    for (unsigned other = 0; other < 64; ++other) {
      numa.distances.push_back(10 + 4 * static_cast<int>(std::bit_width(id ^ other)));
    }
    if (id % 8 != 0) continue;
    report.disks.push_back({.id = std::to_string(id),
                            .numa_nodes = {numa.id},
                            .resources = {{.resource = kDisk, .physical = 16}}});
  }
  return report;
}

void FourOf64NumaNodes(benchmark::State& state) {
  const Policy policy;
  const Node node({}, std::make_shared<const Report>(LargeMachine()), policy);
  const Demand demand = DemandOf(
      {.containers = {
           {.requests = {{kCpu, 16'000}, {kMemory, Amount{16} << 30}, {kNuma, 4}, {kDisk, 2}}}}});
  while (state.KeepRunning()) {
    if (!std::holds_alternative<Fit>(Place(node, demand, policy))) state.SkipWithError("refused");
  }
}
BENCHMARK(FourOf64NumaNodes)->Unit(benchmark::kMillisecond)->Repetitions(3)->ReportAggregatesOnly();

}  // namespace
}  // namespace berth
