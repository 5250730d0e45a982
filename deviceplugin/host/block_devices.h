// Follows a mounted file system down through partitions and logical volumes, to the disk that
// carries its I/O.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/units/id_set.h"
#include "deviceplugin/host/kernel_text.h"
#include "deviceplugin/host/paths.h"

namespace berth::plugin {

enum class DiskKind { kNvme, kSsd, kVirtual, kHdd };  // Fastest first.

// The device whose bandwidth Berth shares out: a single drive, or an array or logical volume that
// spans several drives.
struct BlockDisk {
  std::string name;    // "sda", "md0"
  std::string number;  // "8:0"
  // The "major:minor" at which pods' I/O enters the block layer, and so is counted and limited. It
  // is the disk itself, or a logical volume on it, and never a partition.
  std::string entry;
  std::string identity;  // Its WWID or serial number, or empty if the hardware has none.
  DiskKind kind = DiskKind::kVirtual;  // An array has the kind of its slowest drive.
  std::vector<std::string> drives;     // The drives below it, or its own name if it is one.
  IdSet numa_nodes;
  bool operator==(const BlockDisk&) const = default;
};

// Knows the devices that were in /sys/block at its construction.
class BlockDevices {
 public:
  explicit BlockDevices(const HostPaths& host);

  // Returns the disk under a mount. For a partition, or a logical volume that lies on one drive,
  // that is the drive. Returns nothing for a file system with no block device, such as tmpfs or
  // ZFS.
  std::optional<BlockDisk> Under(const Mount& mount) const;

 private:
  std::string Attribute(const std::string& name, const std::string& file) const;
  // Returns the distinct disks that lie below the device `name`, at any depth.
  std::set<std::string> Below(const std::string& name, int depth) const;
  std::string Resolve(const std::string& name, int depth) const;
  std::string Identity(const std::string& name) const;
  // The device that a link in /dev/disk/by-id leads to, if the link is named after its identity.
  std::string DeviceOfLink(std::string_view path) const;
  void AddDrives(const std::string& name, int depth, std::vector<std::string>& drives) const;
  DiskKind KindOf(const std::string& drive) const;
  std::optional<int> NumaNodeOf(const std::string& drive) const;

  std::string folder_;
  // The whole device for each name, number or device-mapper name: "sda" for "sda1" and for "8:1".
  std::map<std::string, std::string> whole_;
  std::vector<std::string> names_;
};

}  // namespace berth::plugin
