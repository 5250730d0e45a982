#include "deviceplugin/host/file_system.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/btrfs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include <cstdint>
#include <cstring>

#include "deviceplugin/host/sysfs.h"

namespace berth::plugin {
namespace {

// XFS gives its device number as its id, and that changes with the order of discovery. Its geometry
// holds the UUID.
std::string XfsId(const std::string& path) {
  struct Geometry {
    std::uint32_t sizes[8];
    std::uint64_t blocks[4];
    std::uint64_t uuid[2];
    std::uint32_t rest[7];
  } geometry{};
  const Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (ioctl(folder.get(), _IOR('X', 100, Geometry), &geometry) != 0) return {};
  return fmt::format("{:016x}", geometry.uuid[0] ^ geometry.uuid[1]);
}

}  // namespace

std::string NearestExisting(std::string path) {
  while (!Exists(path) && path.find('/') != std::string::npos) path.erase(path.rfind('/'));
  return path.empty() ? "/" : path;
}

absl::StatusOr<Space> ReadSpace(const std::string& path) {
  struct statfs info {};
  if (statfs(NearestExisting(path).c_str(), &info) != 0) return SystemError("measure " + path);
  return Space{.size = static_cast<Amount>(info.f_blocks * info.f_frsize),
               .free = static_cast<Amount>(info.f_bavail * info.f_frsize),
               .free_to_root = static_cast<Amount>(info.f_bfree * info.f_frsize),
               .inodes = static_cast<Amount>(info.f_files),
               .free_inodes = static_cast<Amount>(info.f_ffree)};
}

std::string FileSystemId(const std::string& path) {
  const std::string folder = NearestExisting(path);
  struct statfs info {};
  if (statfs(folder.c_str(), &info) != 0) return {};
  if (info.f_type == XFS_SUPER_MAGIC) return XfsId(folder);
  std::uint64_t id = 0;
  std::memcpy(&id, &info.f_fsid, sizeof id);
  return id == 0 ? "" : fmt::format("{:016x}", id);
}

std::string BtrfsUuid(const std::string& path) {
  btrfs_ioctl_fs_info_args info{};
  const Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (ioctl(folder.get(), BTRFS_IOC_FS_INFO, &info) != 0) return {};
  std::string uuid;
  for (const unsigned char byte : info.fsid) uuid += fmt::format("{:02x}", byte);
  for (const int at : {20, 16, 12, 8}) uuid.insert(at, "-");
  return uuid;
}

std::string DeviceNumber(const std::string& path) {
  struct stat info {};
  if (stat(NearestExisting(path).c_str(), &info) != 0) return {};
  return fmt::format("{}:{}", major(info.st_dev), minor(info.st_dev));
}

}  // namespace berth::plugin
