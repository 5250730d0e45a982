#include "deviceplugin/kubelet/cpu_weight.h"

#include <linux/sched.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "deviceplugin/host/sysfs.h"
#include "support/files.h"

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
  if (const std::optional<Amount> before = Raise(parent_file_)) parent_before_ = before;
}

void CpuWeight::HoldParentUp() {
  if (holder_.joinable() || !Locate() || parent_file_.empty()) return;
  RaiseParent();  // A new thread could wait for seconds at the minimum weight.
  holder_ = std::jthread([this](const std::stop_token& stop) {
    ShortenTimeSlice();
    const Descriptor watch(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    inotify_add_watch(watch.get(), parent_file_.c_str(), IN_MODIFY);
    while (!stop.stop_requested()) {
      char events[4096];
      while (read(watch.get(), events, sizeof events) > 0) continue;
      RaiseParent();
      pollfd changed{watch.get(), POLLIN};
      poll(&changed, 1, /*timeout=*/1);
    }
  });
}

void CpuWeight::RestoreParent() {
  holder_ = {};
  const std::optional<Amount> before = std::exchange(parent_before_, std::nullopt);
  if (!before || ReadNumber(parent_file_).value_or(0) != weight_) return;
  // Should this fail, the kubelet sets the weight again within a minute.
  WriteExistingFile(parent_file_, std::to_string(*before)).IgnoreError();
}

void ShortenTimeSlice() {
  // The kernel's sched_attr, which glibc declares only from 2.41.
  const struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t slice_ns, deadline_ns, period_ns;
  } attributes{.size = sizeof attributes,
               .policy = SCHED_NORMAL,
               .flags = SCHED_FLAG_RESET_ON_FORK,
               .nice = getpriority(PRIO_PROCESS, 0),
               .slice_ns = 100'000};
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace berth::plugin
