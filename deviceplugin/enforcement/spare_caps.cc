#include "deviceplugin/enforcement/spare_caps.h"

#include <fmt/core.h>
#include <unistd.h>

#include "core/text.h"
#include "core/units/floors.h"
#include "deviceplugin/host/sysfs.h"

namespace berth::plugin {
namespace {

// The kernel's default, which the kubelet leaves to a pod without a CPU limit.
constexpr Amount kPeriodMicroseconds = 100'000;

struct CapFile {
  std::string path;
  std::string wanted;  // As the kernel prints it.
};

std::vector<CapFile> CapFilesOf(const Cgroups& cgroups, const std::string& group,
                                const SpareCaps& caps) {
  std::vector<CapFile> files;
  const std::string cpu = cgroups.Folder("cpu", group);
  // The kernel refuses a weight for an idle cgroup, and the kubelet writes one as it makes the
  // pod's. For the same reason, the parent of all BestEffort pods must never be idle.
  if (HasIdlePriority(cgroups) && !Subfolders(cpu).empty())
    files.push_back({cpu + "/cpu.idle", "1"});
  if (caps.cpu > 0) {
    const Amount quota =
        SaturatingMultiply(std::max(caps.cpu, FloorOf(kSpareCpu)), kPeriodMicroseconds / 1000);
    files.push_back(
        cgroups.v2() ? CapFile{cpu + "/cpu.max", fmt::format("{} {}", quota, kPeriodMicroseconds)}
                     : CapFile{cpu + "/cpu.cfs_quota_us", std::to_string(quota)});
  }
  if (caps.memory > 0) {
    const Amount bytes = std::max(caps.memory, FloorOf(kSpareMemory));
    files.push_back({cgroups.Folder("memory", group) +
                         (cgroups.v2() ? "/memory.max" : "/memory.limit_in_bytes"),
                     std::to_string(bytes - bytes % getpagesize())});
  }
  return files;
}

}  // namespace

bool HasIdlePriority(const Cgroups& cgroups) {
  return Exists(cgroups.Folder("cpu", cgroups.Pods()) + "/cpu.idle");
}

absl::StatusOr<bool> ApplyCaps(const Cgroups& cgroups, const std::string& group,
                               const SpareCaps& caps) {
  bool wrote = false;
  absl::Status status;
  for (const auto& [path, wanted] : CapFilesOf(cgroups, group, caps)) {
    if (ReadAttribute(path) == wanted) continue;
    wrote = true;
    status.Update(Within(Quoted(wanted), WriteExistingFile(path, wanted)));
  }
  BERTH_RETURN_IF_ERROR(status);
  return wrote;
}

absl::Status CheckCaps(const Cgroups& cgroups, const std::string& group, const SpareCaps& caps) {
  for (const auto& [path, wanted] : CapFilesOf(cgroups, group, caps)) {
    const std::string held = ReadAttribute(path);
    if (held == wanted) continue;
    return absl::FailedPreconditionError(fmt::format("the kernel has {} for {}, and not {}",
                                                     Quoted(held), path.substr(path.rfind('/') + 1),
                                                     wanted));
  }
  return absl::OkStatus();
}

}  // namespace berth::plugin
