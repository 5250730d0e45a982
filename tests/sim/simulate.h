// Runs a scenario. A job that is refused or killed does not come back.
#pragma once

#include "tests/sim/scheduler.h"

namespace berth::sim {

// Counted after the warm-up. Tallies of several scenarios add up.
struct Tally {
  double usable_cpu = 0;  // Both in millicores x lifetimes.
  double placed_cpu = 0;
  int pods = 0;
  int refused = 0;
  int killed = 0;
  int disks_oversubscribed = 0;  // Disks on which requests and outside load ever passed capacity.
  int disk_slots = 0;
  int local_disk_slots = 0;

  void Add(const Tally& other);
};

Tally Simulate(const Scenario& scenario, Scheduler& scheduler);

// The same work on one machine that has all the usable CPU, memory and bandwidth of the cluster.
Tally SimulateBound(const Scenario& scenario);

}  // namespace berth::sim
