#include "deviceplugin/scratch/folders.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <array>
#include <filesystem>
#include <random>

#include "core/text.h"
#include "deviceplugin/host/file_system.h"
#include "deviceplugin/host/project_quota.h"
#include "deviceplugin/host/sysfs.h"

namespace berth::plugin {
namespace {

constexpr std::string_view kOwned = "pod-";
constexpr std::string_view kAnonymous = "anon-";

// A symbolic link in its place, which another user of a shared disk could have left, is an error.
// The mode of an existing folder is set too, since the runtime may have been quicker to make it.
absl::Status MakeFolder(const std::string& path, mode_t mode) {
  if (mkdir(path.c_str(), mode) != 0 && errno != EEXIST) return SystemError("make " + path);
  const Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!folder || fchmod(folder.get(), mode) != 0) return SystemError("make " + path);
  return absl::OkStatus();
}

// Nothing relabels a device plugin's mounts, and under SELinux a container can write only to files
// of this type. A folder has a label only where SELinux is on.
absl::Status LabelForContainers(const std::string& path) {
  constexpr const char* kAttribute = "security.selinux";
  constexpr char kLabel[] = "system_u:object_r:container_file_t:s0";
  if (lgetxattr(path.c_str(), kAttribute, nullptr, 0) < 0) return absl::OkStatus();
  // The policy may have no such type, and a mount with `context=` has one label for all its files.
  const bool settled = lsetxattr(path.c_str(), kAttribute, kLabel, sizeof kLabel, 0) == 0 ||
                       errno == EINVAL || errno == ENOTSUP;
  return settled ? absl::OkStatus() : SystemError("set the SELinux label of " + path);
}

// Small requests on large disks would otherwise get next to no inodes.
absl::Status CapFolder(const std::string& path, Amount bytes, const Space& disk) {
  constexpr Amount kFewestInodes = 1024;
  return SetProjectQuota(path, bytes, std::max(disk.InodesFor(bytes), kFewestInodes));
}

}  // namespace

ScratchFolder ScratchFolder::OfPod(const std::string& uid) {
  return {std::string(kOwned) + uid, uid};
}

ScratchFolder ScratchFolder::Anonymous(const std::string& slot) {
  std::random_device random;
  return {fmt::format("{}{:08x}{:08x}", kAnonymous, random(), random()), "", slot};
}

bool ScratchArea::Has(const ScratchFolder& folder) const {
  // As in MakeFolder(), no part of the path may be a symbolic link.
  return std::ranges::all_of(
      std::array{root_ + path_, At(folder.name), At(folder.name) + "/data"},
      [](const std::string& path) {
        std::error_code absent;
        return std::filesystem::is_directory(std::filesystem::symlink_status(path, absent));
      });
}

absl::Status ScratchArea::Make(const ScratchFolder& folder) const {
  // A static pod's UID is whatever its manifest says.
  if (folder.name.find('/') != std::string::npos)
    return Invalid(Quoted(folder.owner) + " is no UID");
  std::error_code reported_below;
  std::filesystem::create_directories(std::filesystem::path(root_ + path_).parent_path(),
                                      reported_below);
  BERTH_RETURN_IF_ERROR(MakeFolder(root_ + path_, 0700));
  BERTH_RETURN_IF_ERROR(MakeFolder(At(folder.name), 0700));
  if (!folder.slot.empty()) {
    BERTH_RETURN_IF_ERROR(ReplaceFile(At(folder.name) + "/slot", folder.slot));
  }
  if (folder.cap > 0) {
    BERTH_ASSIGN_OR_RETURN(const Space disk, ReadSpace(root_ + path_));
    BERTH_RETURN_IF_ERROR(CapFolder(At(folder.name), folder.cap, disk));
  }
  BERTH_RETURN_IF_ERROR(MakeFolder(At(folder.name) + "/data", 0777));
  return LabelForContainers(At(folder.name) + "/data");
}

absl::Status ScratchArea::Probe() const {
  const ScratchFolder folder = ScratchFolder::OfPod("probe");
  BERTH_RETURN_IF_ERROR(Make(folder));
  return Remove(folder, {});
}

std::vector<ScratchFolder> ScratchArea::List() const {
  std::vector<ScratchFolder> folders;
  std::error_code absent;
  if (std::filesystem::is_symlink(root_ + path_, absent)) return folders;
  for (const std::string& name : Subfolders(root_ + path_)) {
    if (name.starts_with(kOwned)) {
      folders.push_back({name, name.substr(kOwned.size())});
    } else if (name.starts_with(kAnonymous)) {
      folders.push_back(
          {name, ReadAttribute(At(name) + "/owner"), ReadAttribute(At(name) + "/slot")});
    }
  }
  return folders;
}

absl::Status ScratchArea::SetOwner(const ScratchFolder& folder, const std::string& uid) const {
  return ReplaceFile(At(folder.name) + "/owner", uid);
}

TreeSize ScratchArea::Measure(const ScratchFolder& folder, const std::stop_token& stop) const {
  return MeasureTree(At(folder.name) + "/data", stop);
}

absl::Status ScratchArea::Remove(const ScratchFolder& folder, const std::stop_token& stop) const {
  ClearProjectQuota(At(folder.name));
  // The data goes first, so that what is left after a crash still says whose it was.
  if (!folder.slot.empty()) BERTH_RETURN_IF_ERROR(RemoveTree(At(folder.name), "data", stop));
  return RemoveTree(root_ + path_, folder.name, stop);
}

}  // namespace berth::plugin
