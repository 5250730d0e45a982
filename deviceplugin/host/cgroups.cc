#include "deviceplugin/host/cgroups.h"

#include <fmt/core.h>
#include <unistd.h>

#include "deviceplugin/host/sysfs.h"

namespace berth::plugin {
namespace {

constexpr std::string_view kSlice = ".slice";
constexpr int kDeepestRoot = 6;

constexpr std::string_view kHeldOnHost[] = {"Active(anon)", "Inactive(anon)", "Unevictable"};
constexpr std::string_view kHeldV2[] = {"active_anon", "inactive_anon", "unevictable"};
constexpr std::string_view kHeldV1[] = {"total_active_anon", "total_inactive_anon",
                                        "total_unevictable"};
constexpr std::string_view kHeldByNumaV1[] = {"hierarchical_anon", "hierarchical_unevictable"};

}  // namespace

absl::StatusOr<Cgroups> Cgroups::Find(const HostPaths& host) {
  Cgroups cgroups;
  cgroups.mount_ = host.At(host.cgroups);
  cgroups.v2_ = Exists(cgroups.mount_ + "/cgroup.controllers");
  // Level by level, since a pod may itself run a kubelet.
  std::vector<std::string> level = {""};
  for (int depth = 0; depth < kDeepestRoot; ++depth) {
    std::vector<std::string> next;
    std::vector<std::string> matches;
    for (const std::string& parent : level) {
      for (const std::string& name : Subfolders(cgroups.Folder("memory", parent))) {
        const bool match = name == "kubepods" || name.ends_with("kubepods.slice");
        (match ? matches : next).push_back(fmt::format("{}/{}", parent, name));
      }
    }
    if (!matches.empty()) {
      // After a change of driver the old tree lingers, empty.
      cgroups.pods_ = *std::max_element(matches.begin(), matches.end(), [&](auto& a, auto& b) {
        return cgroups.Memory(a).value_or(0) < cgroups.Memory(b).value_or(0);
      });
      return cgroups;
    }
    level = std::move(next);
  }
  return absl::NotFoundError("no kubepods cgroup under " + cgroups.mount_);
}

std::optional<std::string> Cgroups::OfPod(const std::string& uid) const {
  if (uid.empty() || uid.find('/') != std::string::npos) return std::nullopt;
  for (const std::string_view qos : {"burstable", "", "besteffort"}) {
    std::string group = pods_;
    if (pods_.ends_with(kSlice)) {
      // systemd repeats each parent's name in its child's, so a dash cannot be part of one.
      std::string name = pods_.substr(pods_.rfind('/'));
      name.resize(name.size() - kSlice.size());
      if (!qos.empty()) group += fmt::format("{}{}", name += fmt::format("-{}", qos), kSlice);
      std::string escaped = uid;
      std::replace(escaped.begin(), escaped.end(), '-', '_');
      group += fmt::format("{}-pod{}{}", name, escaped, kSlice);
    } else {
      group += fmt::format("{}{}/pod{}", qos.empty() ? "" : "/", qos, uid);
    }
    if (Exists(Folder("memory", group))) return group;
  }
  return std::nullopt;
}

std::vector<std::string> Cgroups::PodParents() const {
  std::string stem = pods_ + "/";
  std::string_view ending;
  if (pods_.ends_with(kSlice)) {
    const std::size_t name = pods_.rfind('/') + 1;
    stem += pods_.substr(name, pods_.size() - name - kSlice.size()) + "-";
    ending = kSlice;
  }
  return {pods_, fmt::format("{}burstable{}", stem, ending),
          fmt::format("{}besteffort{}", stem, ending)};
}

std::map<std::string, std::string> Cgroups::PodsIn(const std::string& parent) const {
  std::map<std::string, std::string> pods;
  for (const std::string& name : Subfolders(Folder("cpuset", parent))) {
    std::string uid;
    if (const std::size_t at = name.rfind("-pod");
        at != std::string::npos && name.ends_with(kSlice)) {
      uid = name.substr(at + 4, name.size() - at - 4 - kSlice.size());
      std::replace(uid.begin(), uid.end(), '_', '-');
    } else if (name.starts_with("pod")) {
      uid = name.substr(3);
    }
    if (!uid.empty()) pods[uid] = fmt::format("{}/{}", parent, name);
  }
  return pods;
}

std::string Cgroups::Folder(std::string_view controller, const std::string& group) const {
  return v2_ ? mount_ + group : fmt::format("{}/{}{}", mount_, controller, group);
}

absl::StatusOr<Amount> Cgroups::CpuNanoseconds(const std::string& group) const {
  const std::string folder = Folder("cpuacct", group);
  if (!v2_) return ReadNumber(folder + "/cpuacct.usage");
  BERTH_ASSIGN_OR_RETURN(const Amount microseconds,
                         ParseFile(folder + "/cpu.stat", [](std::string_view text) {
                           return ParseCounter(text, "usage_usec");
                         }));
  return SaturatingMultiply(microseconds, 1000);
}

absl::StatusOr<Amount> Cgroups::Memory(const std::string& group) const {
  return ParseFile(Folder("memory", group) + "/memory.stat", [&](std::string_view text) {
    return SumCounters(text, v2_ ? kHeldV2 : kHeldV1);
  });
}

absl::StatusOr<Cgroups::WorkingSet> Cgroups::MemoryWithCache(const std::string& group) const {
  return ParseFile(
      Folder("memory", group) + "/memory.stat",
      [&](std::string_view text) -> absl::StatusOr<WorkingSet> {
        BERTH_ASSIGN_OR_RETURN(const Amount held, SumCounters(text, v2_ ? kHeldV2 : kHeldV1));
        BERTH_ASSIGN_OR_RETURN(const Amount cache,
                               ParseCounter(text, v2_ ? "active_file" : "total_active_file"));
        return WorkingSet{held, cache};
      });
}

absl::StatusOr<Amount> Cgroups::UnwrittenMemory(const std::string& group) const {
  static constexpr std::string_view kUnwritten[] = {"total_dirty", "total_writeback"};
  return ParseFile(Folder("memory", group) + "/memory.stat",
                   [](std::string_view text) { return SumCounters(text, kUnwritten); });
}

absl::StatusOr<ByNumaNode> Cgroups::MemoryByNumaNode(const std::string& group) const {
  auto held = ParseFile(Folder("memory", group) + "/memory.numa_stat", [&](std::string_view text) {
    return v2_ ? SumNumaCounters(text, kHeldV2) : SumNumaCounters(text, kHeldByNumaV1);
  });
  if (held.ok() && !v2_) {
    for (auto& [id, pages] : *held) pages = SaturatingMultiply(pages, getpagesize());
  }
  return held;
}

absl::StatusOr<Amount> Cgroups::CpuThrottledMicroseconds(const std::string& group) const {
  const auto read = [&](const std::string& folder) {
    return ParseFile(folder + "/cpu.stat", [&](std::string_view text) {
      return ParseCounter(text, v2_ ? "throttled_usec" : "throttled_time");
    });
  };
  const std::string folder = Folder("cpu", group) + "/";
  BERTH_ASSIGN_OR_RETURN(const Amount own, read(folder));
  // A cgroup counts only what its own limit has done.
  Amount containers = 0;
  for (const std::string& name : Subfolders(folder))
    containers = SaturatingAdd(containers, read(folder + name).value_or(0));
  return SaturatingAdd(own, containers) / (v2_ ? 1 : 1000);
}

absl::StatusOr<Amount> Cgroups::MemoryStallMicroseconds(const std::string& group) const {
  if (!v2_) return absl::UnimplementedError("cgroup v1 has no memory.pressure");
  return ParseFile(Folder("memory", group) + "/memory.pressure",
                   [](std::string_view text) { return ParseCounter(text, "total"); });
}

absl::StatusOr<IoByDevice> Cgroups::DiskIo(const std::string& group) const {
  BERTH_ASSIGN_OR_RETURN(const DirectedIo io, DiskIoByDirection(group));
  return io.Together();
}

absl::StatusOr<DirectedIo> Cgroups::DiskIoByDirection(const std::string& group) const {
  const std::string folder = Folder("blkio", group);
  if (v2_) return ParseFile(folder + "/io.stat", ParseIoStat);
  BERTH_ASSIGN_OR_RETURN(const std::string bytes,
                         ReadFile(folder + "/blkio.throttle.io_service_bytes_recursive"));
  return ParseFile(folder + "/blkio.throttle.io_serviced_recursive",
                   [&](std::string_view operations) { return ParseBlkio(bytes, operations); });
}

absl::StatusOr<Amount> HeldMemory(std::string_view meminfo) {
  return SumCounters(meminfo, kHeldOnHost);
}

}  // namespace berth::plugin
