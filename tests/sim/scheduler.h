// The placement policies that the simulator compares.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/model/config.h"
#include "core/placement/node_sampler.h"
#include "tests/sim/scenario.h"

namespace berth::sim {

// Where a policy puts a job. Each number is a position in the list of servers, or in that server's
// lists.
struct Assignment {
  int server = 0;
  // Empty if no NUMA nodes can hold the job, in which case the kubelet kills it.
  std::vector<int> numa;
  std::vector<int> drives;
};

// What has been placed on one server. The simulator counts this itself, without core's accounts, so
// that it notices if core overbooks.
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

  // Returns nothing to refuse the job. `uses` has one entry for each server.
  virtual std::optional<Assignment> Choose(const Job& job, const std::vector<Use>& uses) = 0;
  virtual void Started(const Job&, const Assignment&) {}
  virtual void Left(const Job&, const Assignment&) {}
};

// Each of these schedulers keeps a reference to `servers`, which must outlive it.

// Models stock Kubernetes. It chooses the least allocated server by its totals, and does not see
// outside load. The kubelet then takes the first NUMA nodes that hold the job, and the drives with
// the most free slots.
std::unique_ptr<Scheduler> MakeNodeTotals(const std::vector<Server>& servers);
// Chooses the first server that has room by Berth's own rule, which counts outside load and drives.
// There it takes the NUMA nodes in turn, and the first drives that have room.
std::unique_ptr<Scheduler> MakeFirstFit(const std::vector<Server>& servers);
// Chooses as the extender does: it learns from the running jobs, and takes the best score in a
// SchedulerSample of `sample` servers.
std::unique_ptr<Scheduler> MakeBerth(const std::vector<Server>& servers, Strategy strategy,
                                     std::size_t sample = SchedulerSample::kDefaultSize);

}  // namespace berth::sim
