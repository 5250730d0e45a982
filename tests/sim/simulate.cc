#include "tests/sim/simulate.h"

#include <map>
#include <set>

namespace berth::sim {
namespace {

bool IsCounted(const Job& job, const Settings& settings) {
  return !settings.departures || job.arrives >= settings.warm_up;
}

// Calls `start` at each arrival, and `leave` in time for each job that it returned true for. Calls
// `look` once in each mean lifetime of the measurement.
template <typename Start, typename Leave, typename Look>
Tally Replay(const Scenario& scenario, Start start, Leave leave, Look look) {
  const double from = scenario.settings.MeasuredFrom();
  const double until = from + scenario.settings.lifetimes;
  Tally warm_up;
  Tally tally;
  for (const Server& server : scenario.servers) {
    tally.usable_cpu += server.Usable().cpu * (until - from);
  }
  std::multimap<double, const Job*> running;
  double next_look = from + 1;
  for (const Job& job : scenario.jobs) {
    for (; !running.empty() && running.begin()->first <= job.arrives;
         running.erase(running.begin())) {
      leave(*running.begin()->second);
    }
    for (; next_look <= job.arrives; ++next_look) look(tally);
    Tally& counts = IsCounted(job, scenario.settings) ? tally : warm_up;
    ++counts.pods;
    if (!start(job, counts)) continue;
    running.emplace(job.leaves, &job);
    tally.placed_cpu +=
        job.size.cpu * std::max(0.0, std::min(job.leaves, until) - std::max(job.arrives, from));
  }
  look(tally);
  return tally;
}

// Whether the kubelet would run the job with this assignment.
bool Admits(const Server& server, const Use& use, const Job& job, const Assignment& assignment) {
  return std::ssize(std::set(assignment.numa.begin(), assignment.numa.end())) == job.numa_nodes &&
         std::ssize(std::set(assignment.drives.begin(), assignment.drives.end())) == job.disks &&
         (server.allocatable - use.whole).Holds(job.size) &&
         std::ranges::all_of(assignment.numa, [&](int i) {
           return (server.numa[i].physical - use.numa[i]).Holds(job.NumaShare());
         });
}

// `sign` is 1 or -1.
void Book(const Job& job, const Assignment& assignment, int sign, Use& use) {
  const auto times_sign = [&](Size size) { return Size{sign * size.cpu, sign * size.memory}; };
  use.whole = use.whole + times_sign(job.size);
  for (const int i : assignment.numa) use.numa[i] = use.numa[i] + times_sign(job.NumaShare());
  for (const int i : assignment.drives) {
    use.drives[i].bandwidth += sign * job.DiskShare();
    use.drives[i].slots += sign;
  }
}

}  // namespace

void Tally::Add(const Tally& other) {
  usable_cpu += other.usable_cpu;
  placed_cpu += other.placed_cpu;
  pods += other.pods;
  refused += other.refused;
  killed += other.killed;
  disks_oversubscribed += other.disks_oversubscribed;
  disk_slots += other.disk_slots;
  local_disk_slots += other.local_disk_slots;
  servers_seen += other.servers_seen;
  servers_crowded += other.servers_crowded;
}

Tally Simulate(const Scenario& scenario, Scheduler& scheduler) {
  std::vector<Use> uses;
  uses.reserve(scenario.servers.size());
  for (const Server& server : scenario.servers) {
    uses.push_back({.numa = std::vector<Size>(server.numa.size()),
                    .drives = std::vector<Use::Drive>(server.drives.size())});
  }
  std::map<const Job*, Assignment> assignments;
  std::set<const Server::Drive*> oversubscribed;

  const auto start = [&](const Job& job, Tally& tally) {
    const std::optional<Assignment> assignment = scheduler.Choose(job, uses);
    if (!assignment) {
      ++tally.refused;
      return false;
    }
    const Server& server = scenario.servers[assignment->server];
    Use& use = uses[assignment->server];
    if (!Admits(server, use, job, *assignment)) {
      ++tally.killed;
      return false;
    }
    Book(job, *assignment, 1, use);
    scheduler.Started(job, *assignment);
    assignments[&job] = *assignment;
    for (const int i : assignment->drives) {
      const Server::Drive& drive = server.drives[i];
      tally.disk_slots += job.numa_nodes > 0;
      tally.local_disk_slots += std::ranges::count(assignment->numa, drive.numa);
      const bool over = use.drives[i].bandwidth + drive.outside > drive.bandwidth ||
                        use.drives[i].slots > kSlotsPerDisk;
      if (over && IsCounted(job, scenario.settings)) oversubscribed.insert(&drive);
    }
    return true;
  };
  const auto leave = [&](const Job& job) {
    const auto assignment = assignments.extract(&job);
    Book(job, assignment.mapped(), -1, uses[assignment.mapped().server]);
    scheduler.Left(job, assignment.mapped());
  };
  const auto look = [&](Tally& tally) {
    for (std::size_t at = 0; at < uses.size(); ++at) {
      const Size usable = scenario.servers[at].Usable();
      ++tally.servers_seen;
      tally.servers_crowded +=
          !Size{usable.cpu * 4 / 5, usable.memory * 4 / 5}.Holds(uses[at].whole);
    }
  };
  Tally tally = Replay(scenario, start, leave, look);
  tally.disks_oversubscribed = oversubscribed.size();
  return tally;
}

Tally SimulateBound(const Scenario& scenario) {
  Size free;
  Amount bandwidth = 0;
  for (const Server& server : scenario.servers) {
    free = free + server.Usable();
    for (const Server::Drive& drive : server.drives) bandwidth += drive.bandwidth - drive.outside;
  }
  const auto start = [&](const Job& job, Tally& tally) {
    if (!free.Holds(job.size) || bandwidth < job.bandwidth) {
      ++tally.refused;
      return false;
    }
    free = free - job.size;
    bandwidth -= job.bandwidth;
    return true;
  };
  const auto leave = [&](const Job& job) {
    free = free + job.size;
    bandwidth += job.bandwidth;
  };
  return Replay(scenario, start, leave, [](Tally&) {});
}

}  // namespace berth::sim
