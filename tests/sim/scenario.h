// Generates a cluster, and the jobs that arrive at it, from a seed. docs/placement-quality.md
// describes both.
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
  double arrives = 0;  // Both times are in units of a job's mean lifetime.
  double leaves = 0;
  Size size;
  int numa_nodes = 1;  // 0 for a job that is not pinned.
  int disks = 0;
  Amount bandwidth = 0;

  Size NumaShare() const { return {Share(size.cpu, numa_nodes), Share(size.memory, numa_nodes)}; }
  Amount DiskShare() const { return Share(bandwidth, disks); }
};

// A population of servers and jobs.
enum class Workload {
  kVaried,  // Seven shapes of server, and jobs of every size. CPU is scarce, and memory is not.
  kSkewed,  // A dozen shapes of server, and a hundred shapes of job, of very uneven popularity.
  // Like kSkewed, with other servers and other jobs. Never tune the scoring on this one.
  kHoldOut,
};

struct Settings {
  Workload workload = Workload::kVaried;
  // If false, jobs arrive at an empty cluster and stay, and the cluster is measured at the end.
  bool departures = true;
  int servers = 200;
  // The CPU that running jobs would request if none were refused, as a share of the cluster's
  // usable CPU.
  double load = 0.9;
  double warm_up = 4;     // How many mean lifetimes pass before the measurement starts.
  double lifetimes = 12;  // How many mean lifetimes the measurement lasts.

  // Without departures, every job arrives before time 0, and runs through the measurement.
  double MeasuredFrom() const { return departures ? warm_up : 0; }
};

struct Scenario {
  Settings settings;
  std::vector<Server> servers;
  std::vector<Job> jobs;  // In order of arrival.
};

Scenario MakeScenario(const Settings& settings, std::uint64_t seed);

}  // namespace berth::sim
