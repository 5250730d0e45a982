// Follows a mounted file system down through partitions and logical volumes, to the disk that
// carries its I/O.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/units/id_set.h"
#include "deviceplugin/host/drive_kind.h"
#include "deviceplugin/host/mounts.h"

namespace berth::plugin {

// What Berth shares the bandwidth of: a single drive, or an array, logical volume or btrfs file
// system that spans several drives.
struct BlockDisk {
  std::string key;  // "sda", "md0", or "btrfs UUID" for a btrfs on several devices.
  // Its devices and their "major:minor". Only a btrfs has more than one.
  std::set<std::string> names;
  std::set<std::string> numbers;
  // The "major:minor" at which pods' I/O enters the block layer, and so is counted and limited.
  // Each is the disk itself, or a logical volume on it, and never a partition.
  std::set<std::string> entries;
  std::string identity;  // Its WWID or serial number, or empty if the hardware has none.
  // What else tells it from all other disks, if anything does. See DiskIds.
  std::string mark;
  DiskKind kind = DiskKind::kVirtual;  // An array has the kind of its slowest drive.
  std::set<std::string> drives;        // The physical drives that it lies on.
  IdSet numa_nodes;
  bool operator==(const BlockDisk&) const = default;
};

// False once all of its devices have been removed.
bool IsPresent(const HostPaths& host, const BlockDisk& disk);

// Knows the devices that were in /sys/block at its construction. Not thread-safe.
class BlockDevices {
 public:
  explicit BlockDevices(HostPaths host);

  // Returns the disk under a mount. For a partition, or a logical volume that lies on one drive,
  // that is the drive. Returns nothing for a file system with no block device, such as tmpfs or
  // ZFS.
  std::optional<BlockDisk> Under(const Mount& mount) const;

  // The identities of all devices that are not a part of `disk`.
  std::vector<std::string> IdentitiesBeside(const std::optional<BlockDisk>& disk) const;

 private:
  std::string Attribute(const std::string& name, const std::string& file) const;
  // Returns the disks directly below the device `name`, each passed through Resolve().
  std::set<std::string> Below(const std::string& name, int depth) const;
  std::string Resolve(const std::string& name, int depth) const;
  std::string Identity(const std::string& name) const;
  std::string SerialMark(const std::string& name) const;
  // These return the name of a device or a partition, or "" if they find none.
  std::string DeviceOf(const Mount& mount) const;
  std::string DeviceAt(const std::string& path) const;
  std::string DeviceOfBtrfs(const std::string& uuid) const;
  std::string RootDevice() const;
  // The device that a link in /dev/disk/by-id leads to, if the link is named after its identity.
  std::string DeviceOfLink(std::string_view path) const;
  void AddDevice(const std::string& whole, BlockDisk& disk) const;
  void AddDrives(const std::string& name, int depth, BlockDisk& disk) const;
  std::optional<int> NumaNodeOf(const std::string& drive) const;

  HostPaths host_;
  std::string folder_;
  std::vector<std::string> names_;
  // The name of the device or partition for each name, number or device-mapper name.
  std::map<std::string, std::string> named_;
  std::map<std::string, std::string> whole_;               // "sda" for "sda1", and for "sda".
  std::map<std::string, std::vector<std::string>> btrfs_;  // Each one's devices, by its UUID.
  // What Under() has found, by device. A node can have hundreds of volumes on a few drives.
  mutable std::map<std::string, BlockDisk> described_;
};

}  // namespace berth::plugin
