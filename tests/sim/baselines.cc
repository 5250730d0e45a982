#include <numeric>

#include "tests/sim/scheduler.h"

namespace berth::sim {
namespace {

// The first `wanted` of `count` positions that `holds` accepts, going round from `start`. Empty if
// there are too few.
template <typename Holds>
std::vector<int> FirstThatHold(int wanted, int count, int start, Holds holds) {
  std::vector<int> found;
  for (int step = 0; step < count && std::ssize(found) < wanted; ++step) {
    if (holds((start + step) % count)) found.push_back((start + step) % count);
  }
  if (std::ssize(found) < wanted) found.clear();
  return found;
}

class NodeTotals : public Scheduler {
 public:
  explicit NodeTotals(const std::vector<Server>& servers) : servers_(servers) {}

  std::optional<Assignment> Choose(const Job& job, const std::vector<Use>& uses) override {
    std::optional<Assignment> assignment;
    double best = -1;
    for (int i = 0; i < std::ssize(servers_); ++i) {
      if (const double free = FreeShare(servers_[i], uses[i], job); free > best) {
        best = free;
        assignment = Assignment{i};
      }
    }
    if (!assignment) return assignment;

    const Server& server = servers_[assignment->server];
    const Use& use = uses[assignment->server];
    assignment->numa = FirstThatHold(job.numa_nodes, server.numa.size(), 0, [&](int i) {
      return (server.numa[i].physical - use.numa[i]).Holds(job.NumaShare());
    });
    assignment->drives.resize(server.drives.size());
    std::iota(assignment->drives.begin(), assignment->drives.end(), 0);
    std::ranges::stable_sort(assignment->drives, {}, [&](int i) { return use.drives[i].slots; });
    assignment->drives.resize(job.disks);
    return assignment;
  }

 private:
  // -1 where the job does not fit.
  static double FreeShare(const Server& server, const Use& use, const Job& job) {
    const Size free = server.allocatable - use.whole - job.size;
    Amount bandwidth = -job.bandwidth;
    int slots = -job.disks;
    for (std::size_t i = 0; i < server.drives.size(); ++i) {
      bandwidth += server.drives[i].bandwidth - use.drives[i].bandwidth;
      slots += kSlotsPerDisk - use.drives[i].slots;
    }
    if (!free.Holds({}) || bandwidth < 0 || slots < 0) return -1;
    return static_cast<double>(free.cpu) / server.allocatable.cpu +
           static_cast<double>(free.memory) / server.allocatable.memory;
  }

  const std::vector<Server>& servers_;
};

class FirstFit : public Scheduler {
 public:
  explicit FirstFit(const std::vector<Server>& servers)
      : servers_(servers), next_numa_(servers.size()) {}

  std::optional<Assignment> Choose(const Job& job, const std::vector<Use>& uses) override {
    for (int at = 0; at < std::ssize(servers_); ++at) {
      const Server& server = servers_[at];
      const Use& use = uses[at];
      if (!(server.Usable() - use.whole).Holds(job.size)) continue;
      Assignment assignment{at};
      assignment.numa =
          FirstThatHold(job.numa_nodes, server.numa.size(), next_numa_[at], [&](int i) {
            const Server::Numa& numa = server.numa[i];
            return (numa.physical - numa.outside - use.numa[i]).Holds(job.NumaShare());
          });
      assignment.drives = FirstThatHold(job.disks, server.drives.size(), 0, [&](int i) {
        const Server::Drive& drive = server.drives[i];
        return use.drives[i].slots < kSlotsPerDisk &&
               drive.bandwidth - drive.outside - use.drives[i].bandwidth >= job.DiskShare();
      });
      if (std::ssize(assignment.numa) < job.numa_nodes || std::ssize(assignment.drives) < job.disks)
        continue;
      if (!assignment.numa.empty()) next_numa_[at] = assignment.numa.back() + 1;
      return assignment;
    }
    return std::nullopt;
  }

 private:
  const std::vector<Server>& servers_;
  std::vector<int> next_numa_;
};

}  // namespace

std::unique_ptr<Scheduler> MakeNodeTotals(const std::vector<Server>& servers) {
  return std::make_unique<NodeTotals>(servers);
}

std::unique_ptr<Scheduler> MakeFirstFit(const std::vector<Server>& servers) {
  return std::make_unique<FirstFit>(servers);
}

}  // namespace berth::sim
