#include "deviceplugin/scratch/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <memory>
#include <set>

#include "core/text.h"
#include "support/files.h"

namespace berth::plugin {
namespace {

class Folder {
 public:
  Folder(int parent, const char* name)
      : listing_(fdopendir(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)),
                 closedir) {}

  explicit operator bool() const { return listing_ != nullptr; }
  int fd() const { return dirfd(listing_.get()); }

  // Null at the end.
  const char* Next() {
    while (const dirent* entry = readdir(listing_.get())) {
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") return entry->d_name;
    }
    return nullptr;
  }

 private:
  std::unique_ptr<DIR, int (*)(DIR*)> listing_;
};

// XFS sets aside as much again past the end of a growing file. No pod should be evicted for that.
Amount BytesOf(const struct statx& info) {
  const std::uint64_t taken = info.stx_blocks * 512;
  return static_cast<Amount>(std::min<std::uint64_t>(taken, info.stx_size + info.stx_blksize));
}

struct Measurer {
  const std::stop_token& stop;
  std::set<std::uint64_t> linked;
  Amount bytes = 0;

  void Walk(int parent, const char* name, int depth) {
    Folder folder(parent, name);
    const char* entry = folder ? folder.Next() : nullptr;
    struct stat own {};
    if (entry == nullptr || fstat(folder.fd(), &own) != 0) return;
    for (; entry != nullptr && !stop.stop_requested(); entry = folder.Next()) {
      struct statx info {};
      if (statx(folder.fd(), entry, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, STATX_BASIC_STATS,
                &info) != 0 ||
          (info.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0 ||
          makedev(info.stx_dev_major, info.stx_dev_minor) != own.st_dev) {
        continue;
      }
      const bool is_folder = S_ISDIR(info.stx_mode);
      if (!is_folder && info.stx_nlink > 1 && !linked.insert(info.stx_ino).second) continue;
      bytes = SaturatingAdd(bytes, BytesOf(info));
      if (is_folder && depth < kDeepestScratch) Walk(folder.fd(), entry, depth + 1);
    }
  }
};

struct Remover {
  const std::stop_token& stop;
  int top = -1;
  int lifted = 0;

  absl::Status Remove(int parent, const char* name, int depth) {
    if (stop.stop_requested()) return absl::CancelledError("stopping");
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT) return absl::OkStatus();
    if (errno == EISDIR && unlinkat(parent, name, AT_REMOVEDIR) == 0) return absl::OkStatus();
    // A mount point, a bind of the same file system included, gives EBUSY instead.
    if (errno != ENOTEMPTY && errno != EEXIST) return SystemError("remove " + Quoted(name));

    // Descriptors and stack are bounded by moving what is too deep to the top, for a later round.
    if (depth > kDeepestScratch) {
      int moved = -1;
      do {
        moved = renameat(parent, name, top, fmt::format("lifted-{}", ++lifted).c_str());
      } while (moved != 0 && (errno == ENOTEMPTY || errno == EEXIST || errno == ENOTDIR));
      return moved == 0 ? absl::OkStatus() : SystemError("move " + Quoted(name));
    }
    for (int lifted_before = -1; lifted != lifted_before;) {
      Folder folder(parent, name);
      if (!folder) return SystemError("open " + Quoted(name));
      if (depth == 0) top = folder.fd();
      lifted_before = lifted;
      absl::Status status;
      while (const char* entry = folder.Next())
        status.Update(Remove(folder.fd(), entry, depth + 1));
      BERTH_RETURN_IF_ERROR(status);
      if (depth > 0) break;
    }
    return unlinkat(parent, name, AT_REMOVEDIR) == 0 ? absl::OkStatus()
                                                     : SystemError("remove " + Quoted(name));
  }
};

}  // namespace

Amount MeasureTree(const std::string& folder, const std::stop_token& stop) {
  Measurer measurer{stop};
  measurer.Walk(AT_FDCWD, folder.c_str(), 1);
  return measurer.bytes;
}

absl::Status RemoveTree(const std::string& parent, const std::string& name,
                        const std::stop_token& stop) {
  const Folder folder(AT_FDCWD, parent.c_str());
  if (!folder) return SystemError("open " + parent);
  return Within(parent + "/" + name, Remover{stop}.Remove(folder.fd(), name.c_str(), 0));
}

}  // namespace berth::plugin
