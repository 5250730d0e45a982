// Tells local drives from the disks that a hypervisor or a network provides.
#pragma once

#include <string>

#include "deviceplugin/host/paths.h"

namespace berth::plugin {

enum class DiskKind { kNvme, kSsd, kVirtual, kHdd };  // Fastest first.

// `folder` is the drive's folder in the host's /sys/devices. A virtual disk's claims to rotate, or
// to speak NVMe, say nothing about its speed. So the transport decides first, and then the vendor.
DiskKind KindOfDrive(const HostPaths& host, const std::string& folder);

// Returns the physical drive that a block device is a part of: "nvme0" for the namespace "nvme0n2".
// For any other device, and for the separate volumes that clouds show as namespaces, it is the
// device's own name.
std::string PhysicalDrive(const HostPaths& host, const std::string& folder);

// True for a namespace of a real NVMe drive. A cloud attaches any volume as a namespace of one
// controller, whose serial number then says nothing about the volume.
bool IsOnItsControllersDrive(const HostPaths& host, const std::string& folder);

}  // namespace berth::plugin
