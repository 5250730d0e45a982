// A seeded cluster and the work that arrives at it. docs/placement-quality.md describes both.
#pragma once

#include <cstdint>
#include <vector>

#include "core/units/amount.h"

namespace berth::sim {

struct Size {
  Amount cpu = 0;
  Amount memory = 0;

  Size operator+(Size other) const { return {cpu + other.cpu, memory + other.memory}; }
  Size operator-(Size other) const { return {cpu - other.cpu, memory - other.memory}; }
  bool Holds(Size other) const { return cpu >= other.cpu && memory >= other.memory; }
};

inline constexpr int kSlotsPerDisk = 16;

struct Server {
  struct Numa {
    Size physical;
    Size outside;
  };
  struct Drive {
    int numa = 0;
    Amount bandwidth = 0;
    Amount outside = 0;
  };
  std::vector<Numa> numa;
  std::vector<Drive> drives;
  Size allocatable;

  // What pods can have of the whole server beside the outside load.
  Size Usable() const;
};

struct Job {
  double arrives = 0;  // In mean lifetimes.
  double leaves = 0;
  Size size;
  int numa_nodes = 1;
  int disks = 0;
  Amount bandwidth = 0;

  Size NumaShare() const { return {Share(size.cpu, numa_nodes), Share(size.memory, numa_nodes)}; }
  Amount DiskShare() const { return Share(bandwidth, disks); }
};

struct Settings {
  int servers = 200;
  double load = 0.9;      // The CPU that arrives, over the usable CPU.
  double warm_up = 4;     // Lifetimes before the measurement starts.
  double lifetimes = 12;  // How long it lasts.
};

struct Scenario {
  Settings settings;
  std::vector<Server> servers;
  std::vector<Job> jobs;  // In order of arrival.
};

Scenario MakeScenario(const Settings& settings, std::uint64_t seed);

}  // namespace berth::sim
