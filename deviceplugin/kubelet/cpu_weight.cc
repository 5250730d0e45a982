#include "deviceplugin/kubelet/cpu_weight.h"

#include "deviceplugin/host/sysfs.h"

namespace berth::plugin {
namespace {

// What the kubelet gives to a pod that requests 4 CPUs, on cgroup v1 and on v2.
constexpr Amount kCpuShares = 4096;
constexpr Amount kCpuWeight = 157;

}  // namespace

bool CpuWeight::Locate() {
  if (!own_file_.empty() || pod_uid_.empty()) return !own_file_.empty();
  const absl::StatusOr<Cgroups> cgroups = Cgroups::Find(host_);
  const std::optional<std::string> own = cgroups.ok() ? cgroups->OfPod(pod_uid_) : std::nullopt;
  if (!own) return false;
  const char* name = cgroups->v2() ? "/cpu.weight" : "/cpu.shares";
  weight_ = cgroups->v2() ? kCpuWeight : kCpuShares;
  own_file_ = cgroups->Folder("cpu", *own) + name;
  const std::string parent = own->substr(0, own->rfind('/'));
  if (parent != cgroups->Pods()) parent_file_ = cgroups->Folder("cpu", parent) + name;
  return true;
}

std::optional<Amount> CpuWeight::Raise(const std::string& file) {
  const absl::StatusOr<Amount> before = ReadNumber(file);
  if (before.ok() && *before >= weight_) return std::nullopt;
  const absl::Status status =
      before.ok() ? WriteExistingFile(file, std::to_string(weight_)) : before.status();
  if (status.ok()) return *before;
  if (file == own_file_) {
    log_.Report(Within(
        "on a busy node the plugin may register too late after a kubelet restart; give it a larger "
        "CPU request, since it cannot raise its own weight",
        status));
  }
  return std::nullopt;
}

void CpuWeight::RaiseOwn() {
  if (Locate()) Raise(own_file_);
}

void CpuWeight::RaiseParent() {
  if (!Locate() || parent_file_.empty()) return;
  if (const std::optional<Amount> before = Raise(parent_file_)) parent_before_ = before;
}

void CpuWeight::RestoreParent() {
  const std::optional<Amount> before = std::exchange(parent_before_, std::nullopt);
  if (!before || ReadNumber(parent_file_).value_or(0) != weight_) return;
  // Should this fail, the kubelet sets the weight again within a minute.
  WriteExistingFile(parent_file_, std::to_string(*before)).IgnoreError();
}

}  // namespace berth::plugin
