// Runs a scenario under one policy. A job that is refused or killed is not tried again.
#pragma once

#include "tests/sim/scheduler.h"

namespace berth::sim {

// What happened after the warm-up. The tallies of several scenarios can be added together.
struct Tally {
  double usable_cpu = 0;  // This and `placed_cpu` are in millicores multiplied by mean lifetimes.
  double placed_cpu = 0;
  int pods = 0;
  int refused = 0;
  int killed = 0;
  // How many disks had, at some moment, more requests and outside load than bandwidth.
  int disks_oversubscribed = 0;
  int disk_slots = 0;  // Those of pinned jobs.
  int local_disk_slots = 0;
  // The servers are looked at once in each mean lifetime. One is crowded if jobs request more than
  // 80% of its usable CPU or of its usable memory.
  int servers_seen = 0;
  int servers_crowded = 0;

  void Add(const Tally& other);
};

Tally Simulate(const Scenario& scenario, Scheduler& scheduler);

// Runs the same jobs on a single machine that has all the usable CPU, memory and bandwidth of the
// cluster. Nothing is stranded there, so the policies are measured against this result.
Tally SimulateBound(const Scenario& scenario);

}  // namespace berth::sim
