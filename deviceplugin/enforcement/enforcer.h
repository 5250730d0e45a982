// Writes a CgroupPlan to the pods' cgroups, and repairs them when something else changes them.
#pragma once

#include <mutex>

#include "deviceplugin/enforcement/cgroup_plan.h"
#include "deviceplugin/enforcement/folder_watch.h"
#include "deviceplugin/enforcement/write_alarm.h"
#include "deviceplugin/state/recorder.h"

namespace berth::plugin {

// One cgroup write can take seconds, for example while the kernel moves a pod's memory. So each pod
// has a lock of its own, which is held across that pod's I/O only, and the reconcile loop passes
// over a pod whose lock is taken.
class Enforcer {
 public:
  // `fence_file` is the CpuFence's state file.
  Enforcer(const Recorder& recorder, std::string fence_file)
      : recorder_(recorder), fence_(std::move(fence_file)) {}

  CpuFence& fence() { return fence_; }

  // Applies one pod's spec, for a container that is about to start. Returns an error if the pod has
  // a pin and it is not in force, which is NotFound if the pod has no cgroup. If the pod has
  // exclusive cores, it first moves all other pods off them. Thread-safe.
  absl::Status ApplyBeforeStart(const absl::StatusOr<Cgroups>& cgroups, const FencePlan& fence,
                                const PodCgroupSpec& spec);

  // On cgroup v2, puts a pin or a limit back as soon as something overwrites it, until `stop`.
  // systemd empties a pod's cpuset whenever it applies that unit's settings again, and the kernel
  // allows that if the pod has no process yet, or from Linux 7.0 always. Call this on a thread of
  // its own, so that no disk or kubelet that is slow to answer delays a repair.
  void RepairAtOnce(const std::function<absl::StatusOr<Cgroups>()>& cgroups,
                    const std::stop_token& stop);

  // Only the reconcile loop's thread may call the next two.

  // Applies what is new in the plan. With `verify`, also looks for drift in the rest. Returns, by
  // pod UID, why a running pod's pin or limit is not in force.
  std::map<std::string, std::string> Apply(const absl::StatusOr<Cgroups>& cgroups,
                                           const CgroupPlan& plan, bool verify);

  // Applies the specs of the pods that are about to start a container, and returns whether there
  // are any. Call it every few tens of milliseconds while there are. Some containers start with no
  // call to the plugin, and on cgroup v1 a limit can be written only once the container exists.
  bool WatchStartingPods(const absl::StatusOr<Cgroups>& cgroups);

 private:
  // What has been written to one pod's cgroup.
  struct PodState {
    PodCgroupSpec spec;
    std::optional<std::string> cgroup;
    Clock::time_point starting_until;
    std::optional<Clock::time_point> verified;  // None until its folders are watched.
    bool applied = false;                       // If so, any further write repairs drift.
    absl::Status pinned;
    absl::Status limited;
    absl::Status capped;

    bool WantsNothing() const { return spec.pin.cpus.empty() && spec.limits.empty() && !spec.caps; }
    void Update(PodCgroupSpec wanted);
    absl::Status InForce(const absl::StatusOr<Cgroups>& cgroups) const;
  };
  struct LockedPod {
    std::mutex mutex;
    PodState state;
  };

  std::shared_ptr<LockedPod> Find(const std::string& uid);
  void Write(const absl::StatusOr<Cgroups>& cgroups, PodState& pod);
  void NoteRepair(const kube::Pod& pod, const char* kind, std::string_view message);
  void Verify(const absl::StatusOr<Cgroups>& cgroups, PodState& pod);

  const Recorder& recorder_;
  CpuFence fence_;
  WriteAlarm alarm_;
  std::mutex mutex_;                                        // Guards the map, and no pod in it.
  std::map<std::string, std::shared_ptr<LockedPod>> pods_;  // By Pod::kubelet_uid.

  // Only the reconcile loop's thread uses these.
  FolderWatch watch_;
  std::map<std::string, std::string> unenforced_;  // What Apply() returned last.
};

}  // namespace berth::plugin
