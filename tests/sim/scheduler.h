// The policies that the simulator compares.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/model/config.h"
#include "tests/sim/scenario.h"

namespace berth::sim {

struct Assignment {
  int server = 0;
  std::vector<int> numa;  // Empty if no NUMA nodes hold the job: the kubelet then kills it.
  std::vector<int> drives;
};

// What has been put on a server. The simulator keeps this itself, apart from core's accounts, so
// that it can catch core out.
struct Use {
  struct Drive {
    Amount bandwidth = 0;
    int slots = 0;
  };
  Size whole;
  std::vector<Size> numa;
  std::vector<Drive> drives;
};

class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // None refuses the job. `uses` has an entry for each server.
  virtual std::optional<Assignment> Choose(const Job& job, const std::vector<Use>& uses) = 0;
  virtual void Started(const Job&, const Assignment&) {}
  virtual void Left(const Job&, const Assignment&) {}
};

// Each keeps a reference to `servers`.

// Stock Kubernetes: the least allocated server by its totals, blind to outside load. Its kubelet
// takes the first NUMA nodes that hold the job, and the drives with most free slots.
std::unique_ptr<Scheduler> MakeNodeTotals(const std::vector<Server>& servers);
// The first server that has room by Berth's own rule, outside load and drives included; its NUMA
// nodes in turn, and the first drives with room.
std::unique_ptr<Scheduler> MakeFirstFit(const std::vector<Server>& servers);
// The best score of Place(), among the nodes that the default shortlist samples.
std::unique_ptr<Scheduler> MakeBerth(const std::vector<Server>& servers, Strategy strategy);

}  // namespace berth::sim
