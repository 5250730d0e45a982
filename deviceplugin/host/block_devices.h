// From a mounted file system down to the disk that carries it.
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

// The one layer at which a disk is accounted: a drive, or an array of several.
struct BlockDisk {
  std::string name;    // "sda", "md0"
  std::string number;  // "8:0"
  // The whole device that the file system is on, which is where its pods are counted and limited.
  // That is the disk itself, or a logical volume above it.
  std::string entry;
  std::string identity;  // Survives renaming; empty if the hardware offers none of its own.
  DiskKind kind = DiskKind::kVirtual;  // Of an array, its slowest drive's.
  std::vector<std::string> drives;     // Their names; of a drive, its own.
  IdSet numa_nodes;
};

// /sys/block as it was at construction.
class BlockDevices {
 public:
  explicit BlockDevices(const HostPaths& host);

  // A partition resolves to its drive, and so does a volume that lies on one drive. None for a file
  // system with no block device, such as tmpfs or ZFS.
  std::optional<BlockDisk> Under(const Mount& mount) const;

 private:
  std::string Attribute(const std::string& name, const std::string& file) const;
  // The distinct disks directly or indirectly below `name`, each resolved to its one layer.
  std::set<std::string> Below(const std::string& name, int depth) const;
  std::string Resolve(const std::string& name, int depth) const;
  std::string Identity(const std::string& name) const;
  void AddDrives(const std::string& name, int depth, std::vector<std::string>& drives) const;
  DiskKind KindOf(const std::string& drive) const;
  std::optional<int> NumaNodeOf(const std::string& drive) const;

  std::string folder_;
  std::map<std::string, std::string> whole_;  // Name, number or mapper name -> whole device.
  std::vector<std::string> names_;
};

}  // namespace berth::plugin
