// One pass over the mounts and block devices, which finds the disks behind configured paths and
// PersistentVolumes. Only DiskFinder uses it.
#pragma once

#include "deviceplugin/host/disks.h"

namespace berth::plugin {

// It adds what it finds, and what is wrong, to a HostDisks. Not thread-safe.
class DiskScanner {
 public:
  // The caller supplies these with time limits, so that a file system which hangs does not stop the
  // scan.
  struct Questions {
    std::function<bool(const std::string& mount_point)> answers;
    std::function<absl::Status(const std::string& path)> check_quotas;
  };

  DiskScanner(const HostPaths& host, std::vector<Mount> mounts, DiskIds& ids, HostDisks& found,
              Questions ask);

  // Whether touching the path would hang. Each mount is asked once.
  bool Hangs(const std::string& path);
  void AddConfigured(DiskSettings settings);

  // Call this after AddConfigured(), so that a drive which is also mounted offers scratch folders.
  void AddDevice(const DiskSettings& settings);

  // Gives each storage class to its disk. Call it once the configured disks have been added.
  void AssignClasses();

  // Pods may have folders there from before the node had a profile that names other disks. They
  // must still be measured and removed.
  void AddStateFolderIfUsed();
  void AddDefault();
  void AddVolume(const std::string& name, const VolumeSource& volume);
  bool StillLeadsTo(const HostDisk& disk);

  // Arrays, volumes, namespaces and datasets on the same drives cannot each have all that those
  // drives can do. Call it once all disks have been added.
  void CheckForSharedDrives();

 private:
  void Complain(const std::string& reason, const std::string& message);
  // `replaced` is the disk whose place in the list this one takes, if any.
  std::string IdOf(const HostDisk& disk, const HostDisk* replaced);
  void NoteClasses(const HostDisk* disk, const DiskSettings& settings);

  // Also notes whether the volume competes with the disk's scratch folders for space.
  const HostDisk* DiskAtPathOf(const std::string& name, const VolumeSource& volume);
  std::vector<std::string> Expand(const std::string& pattern);
  // Follows links, and so touches the path.
  const Mount* MountOf(const std::string& path) const;
  static std::string KeyOf(const Mount& mount, const std::optional<BlockDisk>& block);

  // The disk, if it has been added by another path.
  HostDisk* Known(const Mount& mount, const std::optional<BlockDisk>& block);
  bool UsedForScratch(const DiskSettings& settings) const;
  HostDisk* Add(const DiskSettings& settings, bool by_glob = false);

  const HostPaths& host_;
  const MountTree mounts_;
  const BlockDevices devices_;
  DiskIds& ids_;
  HostDisks& found_;
  const Questions ask_;
  std::map<std::string, bool> hanging_;  // By mount point.
  std::map<std::string, std::size_t> by_key_;
  std::map<std::string, std::set<std::size_t>> classes_;  // The disks that list each class.
  std::error_code ignored_;
};

}  // namespace berth::plugin
