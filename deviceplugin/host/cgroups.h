// Finds the cgroups that the kubelet makes for pods, and reads what they have used.
#pragma once

#include <optional>
#include <string>

#include "deviceplugin/host/kernel_text.h"
#include "deviceplugin/host/paths.h"

namespace berth::plugin {

// Works on cgroup v1 and v2, with the cgroupfs and systemd drivers, and under any cgroup root. A
// `group` is a cgroup's path without the mount point, such as "/kubepods/burstable/pod<UID>". The
// object holds only paths, so it is cheap to copy and thread-safe.
class Cgroups {
 public:
  // Fails with NotFound until the kubelet has made the parent cgroup of all pods.
  static absl::StatusOr<Cgroups> Find(const HostPaths& host);

  bool v2() const { return v2_; }
  // The parent cgroup of all pods.
  const std::string& Pods() const { return pods_; }
  // Returns nothing if the pod has no cgroup, which means that it has no process.
  std::optional<std::string> OfPod(const std::string& uid) const;

  // The cgroups in which the kubelet makes those of pods. Pods() is the first, and holds the
  // Guaranteed ones. The others are its children for the Burstable and the BestEffort ones.
  std::vector<std::string> PodParents() const;
  std::string BestEffortPods() const { return PodParents().back(); }
  // The cpuset cgroups of the pods in a parent, by UID. Some may be unknown to the API server.
  std::map<std::string, std::string> PodsIn(const std::string& parent) const;
  // Returns the folder with a controller's files. Name the controller as cgroup v1 does, such as
  // "blkio"; on v2 they all share one folder.
  std::string Folder(std::string_view controller, const std::string& group) const;

  absl::StatusOr<Amount> CpuNanoseconds(const std::string& group) const;
  // The bytes that the kernel cannot simply drop, so page cache is left out. See HeldMemory().
  absl::StatusOr<Amount> Memory(const std::string& group) const;
  // The kubelet's working set, by which it evicts: Memory(), and the page cache that is in use.
  struct WorkingSet {
    Amount held = 0;
    Amount active_cache = 0;
  };
  absl::StatusOr<WorkingSet> MemoryWithCache(const std::string& group) const;
  // On cgroup v1: the bytes of buffered writes that have yet to reach their disks.
  absl::StatusOr<Amount> UnwrittenMemory(const std::string& group) const;
  absl::StatusOr<ByNumaNode> MemoryByNumaNode(const std::string& group) const;
  absl::StatusOr<IoByDevice> DiskIo(const std::string& group) const;
  absl::StatusOr<DirectedIo> DiskIoByDirection(const std::string& group) const;
  // For how long the CPU limits of a pod or its containers have stopped them.
  absl::StatusOr<Amount> CpuThrottledMicroseconds(const std::string& group) const;
  // For how long some process has waited for memory. Only cgroup v2 with PSI knows that.
  absl::StatusOr<Amount> MemoryStallMicroseconds(const std::string& group) const;

 private:
  std::string mount_;
  bool v2_ = false;
  std::string pods_;
};

// Returns the bytes of anonymous, shared and locked pages in the machine's or a NUMA node's
// meminfo. Cgroups::Memory() reads the same three kernel counters, so it can be subtracted from
// this.
absl::StatusOr<Amount> HeldMemory(std::string_view meminfo);

}  // namespace berth::plugin
