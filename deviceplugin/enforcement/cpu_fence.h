// Keeps every other pod off the cores that some pods have to themselves.
#pragma once

#include <chrono>
#include <mutex>

#include "deviceplugin/enforcement/cgroup_controls.h"
#include "deviceplugin/enforcement/write_alarm.h"
#include "deviceplugin/state/state_file.h"

namespace berth::plugin {

struct FencePlan {
  IdSet cpus;                           // All of the machine's.
  std::map<std::string, IdSet> owners;  // The exclusive CPUs, by Pod::kubelet_uid.
  // The pods that are pinned, or may be about to be. The fence narrows their cpusets, and leaves it
  // to the Enforcer to widen them.
  std::set<std::string> pinned;
  bool any_undecided = false;  // Some pod in `pinned` may yet turn out to be unpinned.
  bool on_hold = false;        // `owners` may be incomplete, so no CPU is given back.
  std::chrono::steady_clock::time_point decided_at;

  // Returns `wanted` without other pods' exclusive CPUs, or `otherwise` if that leaves none.
  IdSet Allowed(const std::string& uid, IdSet wanted, const IdSet& otherwise) const;
  bool operator==(const FencePlan&) const = default;
};

// The fence goes by the cgroups that exist, and not by the pods that the API server has shown, so
// it covers a pod before its first process starts. It also narrows the parents of the Burstable and
// the BestEffort pods as far as their own exclusive pods allow. A new pod inherits that from the
// kernel, even while no plugin runs.
//
// It touches nothing unless it is *raised*: from the first exclusive pod until all CPUs have been
// given back. `state_file` lists the exclusive CPUs meanwhile, so that a later process knows that
// it has cpusets to restore. Thread-safe. While it is raised, one lock is held across all writes of
// cpuset.cpus.
class CpuFence {
 public:
  explicit CpuFence(std::string state_file);

  // Moves all pods off the exclusive CPUs of `plan`, or of a newer plan if it has seen one. If
  // `plan` is `complete`, which means that it covers all pods, it also gives back CPUs that have
  // become shared. Returns an error if some pod may still run where it must not.
  absl::Status Apply(const Cgroups& cgroups, const FencePlan& plan, bool complete);
  // Pins one pod to `cpus`, less the CPUs that have become exclusive since they were chosen.
  // Returns whether anything had to be written.
  absl::StatusOr<bool> Pin(const Cgroups& cgroups, const std::string& uid, const std::string& group,
                           const IdSet& cpus);
  // Until `stop`, moves pods off as soon as a cgroup is made or a cpuset is overwritten. Call this
  // on a thread of its own.
  void Guard(const std::stop_token& stop);
  bool raised() const;

 private:
  // The caller of each of these holds the lock.
  absl::Status Sweep(bool widen);
  absl::Status SweepParent(const std::string& parent, const IdSet& all, bool widen,
                           std::set<std::string>& seen);
  absl::Status SweepPod(const std::string& uid, const std::string& group, const IdSet& of_parent,
                        bool widen);
  void SaveState();

  StateFile state_file_;
  WriteAlarm alarm_;
  mutable std::mutex mutex_;
  std::optional<Cgroups> cgroups_;
  FencePlan plan_;
  bool raised_ = false;
  // When all cgroups were last found to be as a complete `plan_` wants them.
  std::optional<std::chrono::steady_clock::time_point> verified_;
  std::set<std::string> watched_;  // The owners in `alarm_`.
};

}  // namespace berth::plugin
