#include "deviceplugin/enforcement/spare_caps.h"

#include <fmt/core.h>
#include <unistd.h>

#include "core/text.h"
#include "core/units/floors.h"
#include "deviceplugin/host/sysfs.h"

namespace berth::plugin {
namespace {

// The longest that the kernel allows. A pod that starts a new period can keep its CPU for a whole
// timer tick, whatever its priority. With the usual 100 ms, that shows in the owners' latency.
constexpr Amount kPeriodMicroseconds = 1'000'000;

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
  std::string quota = cgroups.v2() ? "max" : "-1";
  if (caps.cpu > 0)
    quota = std::to_string(SaturatingMultiply(caps.cpu, kPeriodMicroseconds / 1000));
  if (cgroups.v2()) {
    files.push_back({cpu + "/cpu.max", fmt::format("{} {}", quota, kPeriodMicroseconds)});
  } else {
    files.push_back({cpu + "/cpu.cfs_period_us", std::to_string(kPeriodMicroseconds)});
    files.push_back({cpu + "/cpu.cfs_quota_us", quota});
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
