// Measures what each pod uses, and checks its pin and limits against the kernel's files. It does so
// only when it is asked, so a node that nobody watches pays nothing.
#pragma once

#include <mutex>

#include "core/model/pod_usage.h"
#include "deviceplugin/enforcement/cgroup_plan.h"

namespace berth::plugin {

// The kernel does not count the time that a disk limit costs. So the time between two readings
// counts as throttled if the pod's reads or its writes have averaged kAtLimit of the limit.
//
// Thread-safe. Its lock is held while it reads cgroups, and it never touches a disk.
class UsageMeter {
 public:
  static constexpr double kAtLimit = 0.9;
  // A measurement that is younger than this is used again, however often clients ask.
  static constexpr std::chrono::milliseconds kFreshFor{250};

  std::shared_ptr<const NodeUsage> Measure(const Snapshot& snapshot, Clock::time_point now);

  // Reads the I/O of the limited pods, unless no pod has done any, so that a burst at the limit is
  // not averaged away between two scrapes. It does nothing unless Measure() was called in the last
  // five minutes. Call it every few seconds.
  void FollowBusyPods(const MachineSurvey& survey, Clock::time_point now);

 private:
  // A sum that only grows, of a kernel counter that falls when a container goes.
  struct Total {
    Amount sum = 0;
    Amount last = 0;
    Amount Update(Amount counter);
  };
  struct RateMeter {
    Total reads;
    Total writes;
    Clock::duration throttled{};
    std::optional<Amount> limit;  // The one that the kernel holds.
  };
  // What is remembered of one pod between two readings.
  struct History {
    std::string cgroup;
    Total cpu_throttled;
    std::map<std::pair<std::string, Resource>, RateMeter> rates;  // By disk id and resource.
    std::optional<Clock::time_point> io_read;
  };

  PodUsage MeasurePod(const Snapshot& snapshot, const Node& node, const PlacedPod& placed,
                      const PodCgroupSpec* spec, History& history, Clock::time_point now);
  // Notes the limits that the kernel holds. Returns why some are not in force.
  static absl::Status CheckLimits(const Machine& machine, const PodCgroupSpec& spec,
                                  History& history);
  static bool ReadIo(const Machine& machine, History& history, Clock::time_point now);

  std::mutex mutex_;
  std::map<std::string, History> histories_;  // By Pod::kubelet_uid.
  std::optional<Clock::time_point> measured_;
  std::shared_ptr<const NodeUsage> latest_;
  Clock::time_point followed_;
  absl::StatusOr<IoByDevice> io_of_all_pods_;  // At `followed_`.
};

}  // namespace berth::plugin
