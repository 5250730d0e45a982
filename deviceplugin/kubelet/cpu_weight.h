// Gives the plugin enough CPU weight to register in time while pods keep every CPU busy.
#pragma once

#include <optional>
#include <string>
#include <thread>

#include "deviceplugin/host/cgroups.h"
#include "deviceplugin/state/fault_log.h"

namespace berth::plugin {

// A pod's CPU request sets both its share of a busy machine and the room that it takes from other
// pods. The plugin needs a large share for a few milliseconds, and almost no room: with a request
// of 10m it can wait for seconds behind a pod that requested 2 CPUs. So it keeps the small request,
// and raises the weight of its own cgroup.
//
// Not thread-safe. If the cgroups are mounted read-only, it logs that once and does nothing.
class CpuWeight {
 public:
  // `pod_uid` is the plugin's own. With an empty one, as outside a pod, nothing is changed.
  CpuWeight(HostPaths host, std::string pod_uid)
      : host_(std::move(host)), pod_uid_(std::move(pod_uid)) {}

  // Raises the weight of the plugin's pod, for good. Call it now and then, as systemd can undo it.
  void RaiseOwn();

  // A kubelet that starts sets the weight of the Burstable pods' common cgroup to the minimum,
  // until it has admitted them again. That would starve the plugin beside a Guaranteed pod. The
  // kubelet's write can come before or after it makes its socket, so between these two calls a
  // thread raises that weight each time that it falls. The second puts back the kubelet's last one.
  void HoldParentUp();
  void RestoreParent();

 private:
  // Finds the files. Returns false if there are none.
  bool Locate();
  // Returns the weight that the file had, if that was lower and has been replaced.
  std::optional<Amount> Raise(const std::string& file);
  void RaiseParent();

  HostPaths host_;
  std::string pod_uid_;
  std::string own_file_;
  std::string parent_file_;  // Empty if the plugin's pod is Guaranteed, and so has no such parent.
  Amount weight_ = 0;
  std::optional<Amount> parent_before_;  // It belongs to `holder_` while that runs.
  FaultLog log_;
  std::jthread holder_;
};

// Asks for the shortest time slice for the calling thread, but not for the threads that it starts.
// A thread with next to no weight waits for a CPU in proportion to its slice, so this is for one
// that must run to raise its own weight. Linux ignores the request before 6.12.
void ShortenTimeSlice();

}  // namespace berth::plugin
