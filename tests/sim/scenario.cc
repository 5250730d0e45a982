#include "tests/sim/scenario.h"

#include <cmath>
#include <numbers>
#include <random>
#include <span>

namespace berth::sim {
namespace {

constexpr Amount kCore = 1000;
constexpr Amount kGiB = Amount{1} << 30;
constexpr Amount kMBs = 1'000'000;

// The standard's distributions differ between libraries, and its engines do not.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  double Uniform(double low = 0, double high = 1) {
    return low + (high - low) * std::ldexp(static_cast<double>(engine_() >> 11), -53);
  }
  bool Chance(double share) { return Uniform() < share; }
  double LogUniform(double low, double high) { return low * std::pow(high / low, Uniform()); }
  double Exponential() { return -std::log1p(-Uniform()); }
  double Normal() {
    const double radius = std::sqrt(2 * Exponential());
    return radius * std::cos(Uniform(0, 2 * std::numbers::pi));
  }
  template <typename Items>
  const auto& Pick(const Items& items) {
    return items[engine_() % std::size(items)];
  }
  // Picks each item in proportion to its `weight`.
  template <typename Items>
  const auto& PickByWeight(const Items& items) {
    double total = 0;
    for (const auto& item : items) total += item.weight;
    double left = Uniform(0, total);
    for (const auto& item : items) {
      left -= item.weight;
      if (left < 0) return item;
    }
    return items[0];
  }

 private:
  std::mt19937_64 engine_;
};

struct Shape {
  int numa_nodes;
  int cores;  // Of each NUMA node.
  int gib_per_core;
  int drives;
  Amount bandwidth;
  double weight = 1;

  Size NumaSize() const { return {cores * kCore, cores * gib_per_core * kGiB}; }
};
constexpr Shape kVariedServers[] = {
    {1, 32, 4, 2, 1000 * kMBs}, {2, 24, 8, 2, 1000 * kMBs}, {2, 32, 4, 4, 500 * kMBs},
    {2, 48, 4, 4, 2000 * kMBs}, {2, 64, 6, 4, 2000 * kMBs}, {4, 32, 4, 4, 2000 * kMBs},
    {8, 16, 4, 4, 2000 * kMBs},
};

constexpr Shape kSkewedServers[] = {
    {1, 16, 4, 2, 1000 * kMBs, 2}, {1, 32, 4, 2, 1000 * kMBs, 3},  {2, 16, 8, 2, 1000 * kMBs, 4},
    {2, 24, 4, 2, 1000 * kMBs, 3}, {2, 32, 2, 2, 2000 * kMBs, 3},  {2, 32, 4, 4, 1000 * kMBs, 8},
    {2, 32, 8, 4, 1000 * kMBs, 3}, {2, 48, 4, 4, 2000 * kMBs, 10}, {2, 48, 8, 4, 2000 * kMBs, 3},
    {2, 52, 5, 4, 2000 * kMBs, 6}, {2, 64, 6, 4, 2000 * kMBs, 2},  {4, 24, 6, 4, 2000 * kMBs, 1},
};
constexpr Shape kHoldOutServers[] = {
    {1, 8, 4, 2, 500 * kMBs, 6},    {1, 16, 2, 2, 500 * kMBs, 8},  {1, 16, 8, 2, 500 * kMBs, 5},
    {2, 10, 6, 2, 500 * kMBs, 8},   {2, 20, 3, 2, 1000 * kMBs, 6}, {4, 12, 4, 4, 1000 * kMBs, 4},
    {2, 28, 12, 4, 1000 * kMBs, 2}, {8, 12, 3, 4, 2000 * kMBs, 2}, {2, 96, 4, 4, 3000 * kMBs, 1},
};

Server MakeServer(const Shape& shape, Dice& dice) {
  const bool shared = dice.Chance(0.3);
  const auto outside = [&](Amount physical) {
    return shared ? static_cast<Amount>(dice.Uniform(0, 0.3) * physical) : 0;
  };
  const Size each = shape.NumaSize();
  Server server{.allocatable = Size() - Size{kCore, 4 * kGiB}};
  for (int i = 0; i < shape.numa_nodes; ++i) {
    server.numa.push_back({each, {outside(each.cpu), outside(each.memory)}});
    server.allocatable = server.allocatable + each;
  }
  for (int i = 0; i < shape.drives; ++i) {
    server.drives.push_back(
        {i * shape.numa_nodes / shape.drives, shape.bandwidth, outside(shape.bandwidth)});
  }
  return server;
}

void AskForDisks(Job& job, double most_megabytes, Dice& dice) {
  job.disks = dice.Chance(0.25) ? 2 : 1;
  job.bandwidth = std::llround(dice.LogUniform(20, most_megabytes)) * job.disks * kMBs;
}

Job MakeVariedJob(Dice& dice) {
  // Small helpers, and services in whole cores. Together their median is 11.
  const double cores = dice.Chance(0.15)
                           ? dice.LogUniform(0.1, 2)
                           : std::clamp(std::round(13 * std::exp(0.8 * dice.Normal())), 1.0, 100.0);
  constexpr double kGibPerCore[] = {1, 2, 2, 4, 4, 4, 8};
  Job job{.size = {std::llround(cores * 10) * 100,
                   std::llround(cores * dice.Pick(kGibPerCore) * kGiB)}};
  // Its owner asks for as few NUMA nodes as common servers allow.
  while (!Size{32 * kCore, 128 * kGiB}.Holds(job.NumaShare()) && job.numa_nodes < 4) {
    job.numa_nodes *= 2;
  }
  if (dice.Chance(0.5)) AskForDisks(job, 600, dice);
  return job;
}

// Work that no server could ever hold says nothing about placement.
bool FitsSomeShape(const Job& job, std::span<const Shape> shapes) {
  return std::ranges::any_of(shapes, [&](const Shape& shape) {
    return job.numa_nodes == 0 ||
           (shape.numa_nodes >= job.numa_nodes && shape.NumaSize().Holds(job.NumaShare()));
  });
}

// How the jobs of kSkewed or kHoldOut are drawn.
struct Population {
  std::span<const Shape> servers;
  int job_shapes = 0;
  double skew = 0;  // The n-th most popular shape has a weight of 1 / n^skew.
  double median_cores = 0;
  double most_cores = 0;
  double unpinned = 0;  // The shares of the shapes that ask for no NUMA node, and for two.
  double wide = 0;
  double with_disks = 0;
  double jitter = 0;  // Each job asks for up to this share less than its shape.
};
constexpr Population kSkewed{.servers = kSkewedServers,
                             .job_shapes = 100,
                             .skew = 1.1,
                             .median_cores = 6,
                             .most_cores = 24,
                             .wide = 0.05,
                             .with_disks = 0.3};
constexpr Population kHoldOut{.servers = kHoldOutServers,
                              .job_shapes = 150,
                              .skew = 0.8,
                              .median_cores = 3,
                              .most_cores = 12,
                              .unpinned = 0.25,
                              .wide = 0.15,
                              .with_disks = 0.5,
                              .jitter = 0.1};

struct JobShape {
  Job job;
  double weight = 0;
};

// `memory_per_cpu` is the cluster's. The ordinary shapes together ask for 95% of it, so that CPU
// and memory run out at about the same time.
std::vector<JobShape> MakeJobShapes(const Population& population, double memory_per_cpu,
                                    Dice& dice) {
  std::vector<JobShape> shapes;
  double cpu = 0;
  double memory = 0;
  for (int rank = 1; rank <= population.job_shapes; ++rank) {
    const double cores = std::clamp(population.median_cores * std::exp(0.9 * dice.Normal()), 0.5,
                                    population.most_cores);
    Job job{.size = {.cpu = std::llround(2 * cores) * kCore / 2}};
    job.size.memory = std::llround(job.size.cpu * dice.LogUniform(1, 8) * kGiB / kCore);
    const double kind = dice.Uniform();
    job.numa_nodes = kind < population.unpinned ? 0 : kind < 1 - population.wide ? 1 : 2;
    if (dice.Chance(population.with_disks)) AskForDisks(job, 300, dice);
    const double weight = std::pow(rank, -population.skew);
    cpu += weight * job.size.cpu;
    memory += weight * job.size.memory;
    shapes.push_back({job, weight});
  }
  for (JobShape& shape : shapes) {
    shape.job.size.memory =
        std::llround(shape.job.size.memory * 0.95 * memory_per_cpu * cpu / memory);
  }
  // Every twentieth shape nearly fills a NUMA node of some kind of server.
  for (std::size_t at = 14; at < shapes.size(); at += 20) {
    const Size numa = dice.PickByWeight(population.servers).NumaSize();
    shapes[at].job.size = {numa.cpu - kCore, numa.memory / 8 * 7};
    shapes[at].job.numa_nodes = 1;
  }
  return shapes;
}

Job MakeJob(const std::vector<JobShape>& shapes, double jitter, Dice& dice) {
  Job job = dice.PickByWeight(shapes).job;
  job.size.cpu -= std::llround(dice.Uniform(0, jitter) * job.size.cpu);
  job.size.memory -= std::llround(dice.Uniform(0, jitter) * job.size.memory);
  return job;
}

}  // namespace

Size Server::Usable() const {
  Size left;
  for (const Numa& node : numa) left = left + node.physical - node.outside;
  return {std::min(left.cpu, allocatable.cpu), std::min(left.memory, allocatable.memory)};
}

Scenario MakeScenario(const Settings& settings, std::uint64_t seed) {
  const bool varied = settings.workload == Workload::kVaried;
  const Population& population = settings.workload == Workload::kSkewed ? kSkewed : kHoldOut;
  const std::span<const Shape> servers = varied ? kVariedServers : population.servers;
  Dice dice(seed);
  Scenario scenario{settings};
  Size usable;
  for (int i = 0; i < settings.servers; ++i) {
    scenario.servers.push_back(
        MakeServer(varied ? dice.Pick(servers) : dice.PickByWeight(servers), dice));
    usable = usable + scenario.servers.back().Usable();
  }
  std::vector<JobShape> shapes;
  if (!varied) shapes = MakeJobShapes(population, 1.0 * usable.memory / usable.cpu, dice);

  const double end = settings.MeasuredFrom() + settings.lifetimes;
  for (double work = 0; work < settings.load * usable.cpu * (settings.departures ? end : 1);) {
    Job job = varied ? MakeVariedJob(dice) : MakeJob(shapes, population.jitter, dice);
    if (!FitsSomeShape(job, servers)) continue;
    const double lifetime = settings.departures ? dice.Exponential() : 1;
    job.arrives = settings.departures ? dice.Uniform(0, end) : dice.Uniform(-1, 0);
    job.leaves = settings.departures ? job.arrives + lifetime : end;
    work += job.size.cpu * lifetime;
    scenario.jobs.push_back(job);
  }
  std::ranges::sort(scenario.jobs, {}, &Job::arrives);
  return scenario;
}

}  // namespace berth::sim
