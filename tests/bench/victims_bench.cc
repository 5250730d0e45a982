// How long the extender's cache takes to choose victims among 5,000 full nodes.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <random>

#include "extender/cache/cache.h"

namespace berth::extender {
namespace {

constexpr int kNodes = 5000;
constexpr Amount kNumaCpu = 32'000;
constexpr Amount kGiB = Amount{1} << 30;

kube::Pod PinnedPod(const std::string& uid, Amount cpu, Amount memory, Amount bandwidth,
                    std::int32_t priority) {
  kube::Pod pod{.ns = "bench", .name = uid, .uid = uid};
  pod.demand = DemandOf({.containers = {{.requests = {{kCpu, cpu},
                                                      {kMemory, memory},
                                                      {kNuma, 1},
                                                      {kDisk, 1},
                                                      {kDiskBandwidth, bandwidth}}}}});
  pod.demand.priority = priority;
  pod.traits.ns = pod.ns;
  return pod;
}

// Each node has two NUMA nodes and two disks, and pods of 1 to 3 CPUs until no CPU is left. They
// have one of `priorities` priorities, and a third of them is under a disruption budget.
void Fill(Cache& cache, int priorities) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same cluster in each run
  const auto up_to = [&](int most) { return static_cast<int>(random() % most) + 1; };
  Report report;
  for (const int id : {0, 1}) {
    report.numa_nodes.push_back({.id = id, .resources = {{kCpu, kNumaCpu}, {kMemory, 128 * kGiB}}});
    report.disks.push_back(
        {.id = std::to_string(id), .resources = {{kDisk, 64}, {kDiskBandwidth, 1'000'000'000}}});
  }
  for (int app = 0; app < 10; ++app) {
    cache.PutBudget(
        {"bench", std::to_string(app), {{"app", "In", {std::to_string(app + 1)}}}, app % 3});
  }
  for (int node = 0; node < kNodes; ++node) {
    const std::string name = std::to_string(node);
    kube::NodeObject object{.name = name};
    object.facts.allocatable = {
        {kCpu, 2 * kNumaCpu}, {kMemory, 256 * kGiB},           {kNuma, 512},
        {kDisk, 128},         {kDiskBandwidth, 2'000'000'000}, {kPods, 110}};
    cache.PutNode(object);
    cache.PutReport({.name = name, .report = report}, std::nullopt);
    for (const int numa : {0, 1}) {
      for (Amount left = kNumaCpu; left > 0;) {
        const Amount cpu = std::min<Amount>(left, Amount{up_to(3)} * 1000);
        kube::Pod pod =
            PinnedPod(fmt::format("{:08}-0000-0000-{:04}-{:012}", node, numa, left), cpu,
                      up_to(6) * kGiB, Amount{up_to(4)} * 10'000'000, up_to(priorities));
        pod.node = name;
        pod.phase = kube::Pod::Phase::kRunning;
        pod.proposal = Placement{{numa}, {std::to_string(numa)}};
        pod.traits.labels.Add("app", std::to_string(up_to(30)));
        cache.PutPod(pod);
        left -= cpu;
      }
    }
  }
}

void VictimsAmong5000Nodes(benchmark::State& state) {
  Cache cache(Config(), Clock::now);
  Fill(cache, static_cast<int>(state.range(0)));
  cache.NoteBudgetsListed();
  const kube::Pod pod = PinnedPod("preemptor", 12'000, 48 * kGiB, 600'000'000, 1000);
  std::vector<std::string> names;
  cache.VisitNodes([&](const CachedNode& node) { names.push_back(node.name()); });
  const std::vector<std::string_view> candidates(names.begin(), names.end());
  while (state.KeepRunning()) {
    state.PauseTiming();
    cache.RemovePod(pod);
    cache.PutPod(pod);
    cache.Filter(pod, {}, candidates).IgnoreError();
    cache.PutUnschedulablePod(pod, {}, {});
    state.ResumeTiming();
    cache.PlanRoom();
    if (!cache.FindVictimsOf(pod.uid)) state.SkipWithError("no victims");
  }
}
BENCHMARK(VictimsAmong5000Nodes)
    ->Arg(1)
    ->Arg(5)
    ->Unit(benchmark::kMillisecond)
    ->Iterations(20)
    ->Repetitions(3)
    ->ReportAggregatesOnly();

}  // namespace
}  // namespace berth::extender
