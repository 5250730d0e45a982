// The kubelet's cgroups: where they are, and what their pods have used.
#pragma once

#include <optional>
#include <string>

#include "deviceplugin/host/kernel_text.h"
#include "deviceplugin/host/paths.h"

namespace berth::plugin {

// A value; it holds only paths. A `group` is a path below each controller's mount, as Pods() and
// OfPod() give it. Covers cgroup v1 and v2, both drivers, and any cgroup root.
class Cgroups {
 public:
  // NotFound until the kubelet has made the parent of all pods.
  static absl::StatusOr<Cgroups> Find(const HostPaths& host);

  bool v2() const { return v2_; }
  const std::string& Pods() const { return pods_; }
  // None if the pod has no cgroup, and so no process.
  std::optional<std::string> OfPod(const std::string& uid) const;

  // `controller` is cgroup v1's name for it; v2 has one folder for all.
  std::string Folder(std::string_view controller, const std::string& group) const;

  absl::StatusOr<Amount> CpuNanoseconds(const std::string& group) const;
  // Memory that cannot be dropped as page cache can: see HeldMemory().
  absl::StatusOr<Amount> Memory(const std::string& group) const;
  absl::StatusOr<ByNumaNode> MemoryByNumaNode(const std::string& group) const;
  absl::StatusOr<IoByDevice> DiskIo(const std::string& group) const;

 private:
  std::string mount_;
  bool v2_ = false;
  std::string pods_;
};

// From the machine's or a NUMA node's meminfo: anonymous, shared and locked pages.
// Cgroups::Memory() reads the same three kernel counters, so one can be taken from the other.
absl::StatusOr<Amount> HeldMemory(std::string_view meminfo);

}  // namespace berth::plugin
