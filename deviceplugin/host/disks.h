// The disks that a profile names, and the one under the kubelet's folder.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/model/config.h"
#include "deviceplugin/host/block_devices.h"
#include "deviceplugin/host/file_system.h"

namespace berth::plugin {

inline constexpr const char* kNotMounted = "gone: not mounted";

struct HostDisk {
  std::string id;
  DiskSettings settings;  // With the path that matched.
  std::string key;        // What its path leads to. Unlike the id, this may change with a reboot.
  std::string bare_key;   // The key that its mount would have with the drive gone.
  bool is_default = false;
  std::optional<BlockDisk> block;
  std::set<std::string> entries;  // BlockDisk::entry of every known file system on it.
  bool read_only = false;
  bool measurable = false;  // Its path leads to its file system, which it does not in a capture.
  std::optional<Space> space;
  std::string missing;  // Not empty: it was here before, and this is why it is not now.
  bool pulled = false;  // Its drive has been removed, which leaves the file system mounted.
  bool detached =
      false;  // Its path no longer leads to it, unlike one that merely left the profile.
  std::string write_error;  // Why a scratch folder could not be made, until one can.

  // The free space that scratch must leave.
  Amount Floor() const;
  // Why it takes no new pods; empty if it does.
  std::string Fault() const;
};

struct HostDisks {
  std::vector<HostDisk> disks;
  std::map<std::string, std::string> volumes;  // PersistentVolume -> disk id.
  std::set<std::string> unmounted;             // Configured paths on which nothing is mounted.
  std::vector<Condition> conditions;

  const HostDisk* Find(const std::string& id) const;
};

// Remembers what it found, so that a disk that goes missing is reported as such. Not thread-safe.
class DiskFinder {
 public:
  explicit DiskFinder(HostPaths host) : host_(std::move(host)) {}

  // `volumes` maps PersistentVolumes to their paths. A disk in `held` stays listed whatever happens
  // to it. Cheap unless the mounts or the arguments have changed, or `rescan` is set.
  const HostDisks& Find(const std::vector<DiskSettings>& settings,
                        const std::map<std::string, std::string>& volumes,
                        const std::set<std::string>& held, bool rescan);

 private:
  void Scan(const absl::StatusOr<std::string>& mounts_text, const std::set<std::string>& held);

  HostPaths host_;
  HostDisks found_;
  absl::StatusOr<std::string> mounts_text_;
  std::vector<DiskSettings> settings_;
  std::map<std::string, std::string> volumes_;
};

}  // namespace berth::plugin
