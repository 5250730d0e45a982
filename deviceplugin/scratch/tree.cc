#include "deviceplugin/scratch/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cmath>
#include <memory>

#include "core/text.h"
#include "support/files.h"

namespace berth::plugin {
namespace {

class Folder {
 public:
  // If the folder cannot be opened, errno says why.
  Folder(int parent, const char* name) : listing_(nullptr, closedir) {
    const int opened = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (opened >= 0) listing_.reset(fdopendir(opened));
  }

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

// XFS allocates ahead of a growing file, as much again as the file holds, and gives that back by
// itself. No pod should be evicted for it. A file on which the pod called fallocate has a flag.
bool IsXfsAllocatingAhead(int folder, const char* name) {
  struct statfs file_system {};
  if (fstatfs(folder, &file_system) != 0 || file_system.f_type != XFS_SUPER_MAGIC) return false;
  const Descriptor file(openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  fsxattr attributes{};
  return file && ioctl(file.get(), FS_IOC_FSGETXATTR, &attributes) == 0 &&
         (attributes.fsx_xflags & FS_XFLAG_PREALLOC) == 0;
}

std::uint64_t AllocatedBytes(int folder, const char* name, const struct statx& info) {
  const std::uint64_t allocated = info.stx_blocks * 512;
  const std::uint64_t written = info.stx_size + info.stx_blksize;
  const bool ahead =
      allocated > written && S_ISREG(info.stx_mode) && IsXfsAllocatingAhead(folder, name);
  return ahead ? written : allocated;
}

struct Measurer {
  const std::stop_token& stop;
  // Each of a file's N hard links counts for 1/N of it, so no list of files has to be kept. A pod
  // cannot link to a file outside its folder, since that is a mount of its own.
  double bytes = 0;
  double inodes = 0;
  bool too_deep = false;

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
      const double links = is_folder ? 1 : std::max(info.stx_nlink, 1U);
      bytes += static_cast<double>(AllocatedBytes(folder.fd(), entry, info)) / links;
      inodes += 1 / links;
      too_deep |= is_folder && depth == kDeepestScratch;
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

TreeSize MeasureTree(const std::string& folder, const std::stop_token& stop) {
  Measurer measurer{stop};
  measurer.Walk(AT_FDCWD, folder.c_str(), 1);
  // Reflinked copies count in full, so the sum can be far larger than any disk.
  return {std::llround(std::min(measurer.bytes, 1e16)), std::llround(measurer.inodes),
          measurer.too_deep};
}

absl::Status RemoveTree(const std::string& parent, const std::string& name,
                        const std::stop_token& stop) {
  const Folder folder(AT_FDCWD, parent.c_str());
  if (!folder) return SystemError("open " + parent);
  return Within(parent + "/" + name, Remover{stop}.Remove(folder.fd(), name.c_str(), 0));
}

}  // namespace berth::plugin
