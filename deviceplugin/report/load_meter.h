// Measures the two kinds of load that take room from a pool: what processes outside Kubernetes use
// (`external`), and what pods use beyond their requests (`unreserved`).
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "core/model/damping.h"
#include "deviceplugin/host/machine.h"
#include "deviceplugin/report/pod_io.h"

namespace berth::plugin {

// One resource of one pool. The pool's id is as in Report::PoolId(), and empty for the whole node.
using AccountKey = std::tuple<Scope, std::string, Resource>;

// How far a figure of this supply can move without that meaning anything.
Amount DeadZone(const Supply& supply, const Damping& damping);

// Outside use is the whole machine's use, less that of the parent cgroup of all pods. Each figure
// is damped, so that noise does not cause a new report. If a source cannot be read, its last figure
// stays and the report gets a condition. If only the pods' share cannot be read, all use counts as
// outside use. Not thread-safe.
class LoadMeter {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // Takes one sample of each pool in `report`. A rate is known from the second sample on.
  void Sample(const Machine& machine, const Report& report, const PodUse& pods,
              const Damping& damping, Time now);
  // Writes the damped figures and the conditions into `report`.
  void Apply(Report& report) const;

  // What the latest sample showed for one account, without damping.
  struct Reading {
    Amount load = 0;  // Outside and unreserved use together.
    // How much of `load` may really be pods' use of what they reserved, since the kernel does not
    // say whose it is.
    Amount doubt = 0;
    std::map<std::string, Amount> excess;  // With PodUse::by_pod: the unreserved use, by pod UID.
    // On a disk: what spare pods use beyond their charges, by UID. It is no part of `load`, since
    // it must keep no ordinary pod away.
    std::map<std::string, Amount> spare_excess;
  };
  // An account is missing if that sample had no figure for it.
  const std::map<AccountKey, Reading>& latest() const { return latest_; }

  // The devices on which the kernel is not counting pods' I/O; see StartCountingIo().
  const std::vector<std::string>& uncounted_devices() const { return uncounted_; }

 private:
  struct Pass;
  // A pool's scope and id, a resource, and whether the figure is `unreserved` or `external`.
  using Key = std::tuple<Scope, std::string, Resource, bool>;
  struct CpuCounters {
    std::map<int, Amount> idle_ticks;
    std::optional<Amount> pod_nanoseconds;
  };
  // The outside load on one pod's exclusive CPUs.
  struct Intrusion {
    IdSet cpus;
    Amount pod_nanoseconds = 0;
    Damper damper;
  };
  struct IoCounters {
    IoByDevice disks;
    IoByDevice all_pods;
    // When `all_pods` was read, and `disks` at that time. No time if it could not be read.
    std::optional<Time> pods_read;
    IoByDevice disks_at_pods_read;
  };
  struct PodMemory {
    Time read;
    ByNumaNode all_pods;
    std::map<std::string, ByNumaNode> by_pod;
  };

  void SampleCpu(const Pass& pass);
  // `busy` returns how much of some CPUs was used since the last sample.
  void SampleExclusiveCpus(const Pass& pass, absl::FunctionRef<Amount(const IdSet&)> busy);
  void SampleMemory(const Pass& pass);
  // `all_held` and `all_pods` are the whole machine's figures.
  void SampleNumaMemory(const Pass& pass, std::optional<Amount> all_held,
                        std::optional<Amount> all_pods);
  ByNumaNode ReservedMemory(const Pass& pass, const ByNumaNode& all_pods);
  void SampleHugePages(const Pass& pass);
  IoCounters ReadAllPodsIo(const Pass& pass, const std::vector<MeteredDisk>& metered,
                           IoByDevice disks, const std::optional<IoCounters>& before);
  void SampleDiskIo(const Pass& pass);
  void RecordDiskIo(const Pass& pass, const MeteredDisk& metered, const IoCounters& before,
                    const IoCounters& now, const std::vector<PodIoTracker::Change>& changes);
  void SampleDiskSpace(const Pass& pass);
  void Record(const Pass& pass, const Key& key, Amount sample);
  void RecordExcess(const Pass& pass, const AccountKey& key, const std::string& uid, Amount excess);
  void RecordDoubt(const AccountKey& key, Amount external, Amount unseen);
  bool PodsWriteUnseen(const Machine& machine);
  // Returns the reading. If it is an error, adds a condition of `type` and returns nothing.
  template <typename T>
  std::optional<T> Checked(const char* type, absl::StatusOr<T> reading);

  std::map<Key, Damper> dampers_;
  std::map<AccountKey, Reading> latest_;
  std::vector<Condition> conditions_;
  std::vector<std::string> uncounted_;
  Time last_;
  std::optional<Time> pods_had_unwritten_;
  std::optional<CpuCounters> cpu_;
  std::map<std::string, Intrusion> intrusions_;  // By pod UID.
  std::optional<IoCounters> io_;
  PodIoTracker pod_io_;
  PodMemory pod_memory_;
};

}  // namespace berth::plugin
