#include "deviceplugin/host/project_quota.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/capability.h>
#include <linux/dqblk_xfs.h>
#include <linux/fs.h>
#include <linux/quota.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <random>

#include "deviceplugin/host/file_system.h"
#include "support/files.h"

namespace berth::plugin {
namespace {

constexpr std::uint32_t kFirstProject = 1U << 30;
constexpr std::uint32_t kLastProject = (1U << 31) - 1;

Descriptor OpenForQuota(const std::string& path, int flags = O_NOFOLLOW) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags));
}

// The older quotactl() needs the device's file, and the plugin's container has none.
bool QuotaControl(const Descriptor& folder, unsigned command, std::uint32_t project, void* data) {
  return syscall(SYS_quotactl_fd, folder.get(), QCMD(command, PRJQUOTA), project, data) == 0;
}

// 0 is no project.
std::uint32_t ProjectOf(const std::string& folder) {
  fsxattr attributes{};
  ioctl(OpenForQuota(folder, 0).get(), FS_IOC_FSGETXATTR, &attributes);
  return attributes.fsx_projid;
}

// An id that the folder has inherited is the administrator's, whatever its number.
bool IsBerthsProject(std::uint32_t project, const std::string& folder) {
  return project >= kFirstProject && project <= kLastProject &&
         project != ProjectOf(folder + "/..");
}

// Trying it would not do, since even reading a quota waits for a frozen file system.
bool MaySetQuotas() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3]{};
  return syscall(SYS_capget, &header, sets) == 0 &&
         (sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN)) != 0;
}

absl::StatusOr<std::uint32_t> UnusedProject(const Descriptor& folder) {
  std::random_device random;
  while (true) {
    const std::uint32_t project =
        std::uniform_int_distribution(kFirstProject, kLastProject)(random);
    if_dqblk quota{};
    // XFS answers ENOENT for an id that it has never seen.
    if (!QuotaControl(folder, Q_GETQUOTA, project, &quota) && errno != ENOENT)
      return SystemError("read a project quota");
    if (quota.dqb_curinodes == 0 && quota.dqb_bhardlimit == 0) return project;
  }
}

}  // namespace

absl::Status CheckProjectQuotas(const std::string& path) {
  const std::string existing = NearestExisting(path);
  const Descriptor folder = OpenForQuota(existing, 0);
  if (!folder) return SystemError("open " + existing);
  if (!MaySetQuotas())
    return absl::PermissionDeniedError("the plugin lacks the capability SYS_ADMIN");
  // A file system without quotas answers ENOSYS too, so the kernel is first asked about none.
  if (!QuotaControl(Descriptor(), Q_SYNC, 0, nullptr) && errno == ENOSYS)
    return absl::UnimplementedError("it needs Linux 5.14 or later");
  fs_quota_stat state{};
  QuotaControl(folder, Q_XGETQSTAT, 0, &state);
  if ((state.qs_flags & FS_QUOTA_PDQ_ENFD) == 0)
    return absl::FailedPreconditionError(kNoProjectQuotas);
  const std::uint32_t project = ProjectOf(existing);
  if (project == 0) return absl::OkStatus();
  return absl::FailedPreconditionError(fmt::format(
      "they are in project {}, and would escape its quota if they had their own", project));
}

absl::Status SetProjectQuota(const std::string& folder, Amount bytes, Amount inodes) {
  const Descriptor opened = OpenForQuota(folder);
  fsxattr attributes{};
  struct statfs file_system {};
  if (ioctl(opened.get(), FS_IOC_FSGETXATTR, &attributes) != 0 ||
      fstatfs(opened.get(), &file_system) != 0) {
    return SystemError("cap " + folder);
  }
  if (!IsBerthsProject(attributes.fsx_projid, folder)) {
    BERTH_ASSIGN_OR_RETURN(attributes.fsx_projid, UnusedProject(opened));
  }
  attributes.fsx_xflags |= FS_XFLAG_PROJINHERIT;
  // A limit of 0 would be none.
  const Amount blocks = std::max<Amount>(bytes / file_system.f_bsize, 1);
  if_dqblk quota{
      .dqb_bhardlimit = static_cast<std::uint64_t>(blocks * file_system.f_bsize / QIF_DQBLKSIZE),
      .dqb_ihardlimit = static_cast<std::uint64_t>(inodes),
      .dqb_valid = QIF_LIMITS};
  const bool set = ioctl(opened.get(), FS_IOC_FSSETXATTR, &attributes) == 0 &&
                   QuotaControl(opened, Q_SETQUOTA, attributes.fsx_projid, &quota);
  return set ? absl::OkStatus() : SystemError("cap " + folder);
}

void ClearProjectQuota(const std::string& folder) {
  const Descriptor opened = OpenForQuota(folder);
  fsxattr attributes{};
  if_dqblk none{.dqb_valid = QIF_LIMITS};
  if (ioctl(opened.get(), FS_IOC_FSGETXATTR, &attributes) == 0 &&
      IsBerthsProject(attributes.fsx_projid, folder)) {
    QuotaControl(opened, Q_SETQUOTA, attributes.fsx_projid, &none);
  }
}

}  // namespace berth::plugin
