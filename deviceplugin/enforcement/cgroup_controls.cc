#include "deviceplugin/enforcement/cgroup_controls.h"

#include <fmt/core.h>

#include <array>

#include "core/text.h"
#include "deviceplugin/host/sysfs.h"

namespace berth::plugin {
namespace {

constexpr int kDeepestChild = 32;

absl::Status Require(const std::string& file, std::string_view controller) {
  if (Exists(file)) return absl::OkStatus();
  return absl::NotFoundError(
      fmt::format("the {} controller is not enabled for pods: there is no {}", controller, file));
}

absl::Status Write(const std::string& file, const std::string& text) {
  return Within(Quoted(text), WriteExistingFile(file, text));
}

// A container that ends takes its cgroup along, at any moment.
absl::Status UnlessGone(const std::string& folder, const absl::Status& status) {
  return status.ok() || Exists(folder) ? status : absl::OkStatus();
}

// cgroup v1 wants every child within its parent at all times: widen downwards, narrow upwards.
absl::Status MoveV1(const std::string& folder, const std::string& name, const IdSet& wanted,
                    int depth) {
  const std::string file = folder + "/" + name;
  BERTH_ASSIGN_OR_RETURN(IdSet both, ParseFile(file, ParseIdList));
  if (both == wanted) return absl::OkStatus();
  if (name == "cpuset.mems") BERTH_RETURN_IF_ERROR(Write(folder + "/cpuset.memory_migrate", "1"));
  both.insert(wanted.begin(), wanted.end());
  BERTH_RETURN_IF_ERROR(Write(file, FormatIdList(both)));
  for (const std::string& child : Subfolders(folder)) {
    if (depth == kDeepestChild) break;
    const std::string below = fmt::format("{}/{}", folder, child);
    BERTH_RETURN_IF_ERROR(UnlessGone(below, MoveV1(below, name, wanted, depth + 1)));
  }
  return Write(file, FormatIdList(wanted));
}

std::array<std::pair<const char*, const IdSet*>, 2> FilesOf(const Pin& pin) {
  return {{{"cpuset.cpus", &pin.cpus}, {"cpuset.mems", &pin.memory_nodes}}};
}

// The line of `device` in a limits file, without the device; empty if it has none.
std::string_view LineOf(std::string_view text, const std::string& device) {
  for (const std::string_view line : Split(text, "\n")) {
    if (line.starts_with(device + " ")) return line.substr(device.size() + 1);
  }
  return {};
}

// Some kernels refuse a limit of 1, and all keep IOPS in 32 bits.
std::string Spell(Amount limit, Amount too_large, std::string_view unlimited) {
  return limit >= too_large ? std::string(unlimited) : std::to_string(std::max<Amount>(limit, 2));
}

// What one file should say about one device.
struct LimitLine {
  std::string folder;
  std::string file;
  std::string device;
  std::string wanted;
  std::string_view unlimited;  // How the file spells no limit, which it does not list.

  std::string Path() const { return folder + "/" + file; }
  absl::StatusOr<bool> IsHeld() const {
    BERTH_ASSIGN_OR_RETURN(const std::string text, ReadFile(Path()));
    const std::string_view current = LineOf(text, device);
    return (current.empty() ? unlimited : current) == wanted;
  }
};

std::vector<LimitLine> LinesOf(const Cgroups& cgroups, const std::string& group,
                               std::span<const DeviceLimit> limits) {
  std::vector<LimitLine> lines;
  if (limits.empty()) return lines;
  const std::string folder = cgroups.Folder("blkio", group);
  if (cgroups.v2()) {
    for (const DeviceLimit& limit : limits) {
      lines.push_back({folder, "io.max", limit.device,
                       fmt::format("rbps={0} wbps={0} riops={1} wiops={1}",
                                   Spell(limit.bytes_per_second, kUnlimited, "max"),
                                   Spell(limit.iops, UINT32_MAX, "max")),
                       "rbps=max wbps=max riops=max wiops=max"});
    }
    return lines;
  }
  for (const std::string& child : Subfolders(folder)) {
    for (const DeviceLimit& limit : limits) {
      for (const auto& [kind, value] :
           {std::pair("bps", Spell(limit.bytes_per_second, kUnlimited, "0")),
            std::pair("iops", Spell(limit.iops, UINT32_MAX, "0"))}) {
        for (const char* direction : {"read", "write"}) {
          lines.push_back({fmt::format("{}/{}", folder, child),
                           fmt::format("blkio.throttle.{}_{}_device", direction, kind),
                           limit.device, value, "0"});
        }
      }
    }
  }
  return lines;
}

}  // namespace

absl::Status CanPin(const Cgroups& cgroups) {
  return Require(cgroups.Folder("cpuset", cgroups.Pods()) + "/cpuset.cpus", "cpuset");
}

absl::Status CanLimit(const Cgroups& cgroups) {
  const std::string folder = cgroups.Folder("blkio", cgroups.Pods());
  return cgroups.v2() ? Require(folder + "/io.max", "io")
                      : Require(folder + "/blkio.throttle.read_bps_device", "blkio");
}

bool HasPin(const Cgroups& cgroups, const std::string& group, const Pin& pin) {
  const auto files = FilesOf(pin);
  return std::all_of(files.begin(), files.end(), [&](const auto& file) {
    return file.second->empty() || ReadAttribute(cgroups.Folder("cpuset", group) + "/" +
                                                 file.first) == FormatIdList(*file.second);
  });
}

absl::StatusOr<bool> ApplyPin(const Cgroups& cgroups, const std::string& group, const Pin& pin) {
  const std::string folder = cgroups.Folder("cpuset", group);
  bool wrote = false;
  for (const auto& [name, wanted] : FilesOf(pin)) {
    if (wanted->empty()) continue;
    const std::string file = fmt::format("{}/{}", folder, name);
    const std::string list = FormatIdList(*wanted);
    BERTH_ASSIGN_OR_RETURN(const std::string current, ReadFile(file));
    if (Trim(current) == list) continue;
    wrote = true;
    BERTH_RETURN_IF_ERROR(cgroups.v2() ? Write(file, list) : MoveV1(folder, name, *wanted, 0));
  }
  return wrote;
}

absl::StatusOr<bool> ApplyLimits(const Cgroups& cgroups, const std::string& group,
                                 const std::vector<DeviceLimit>& limits) {
  bool wrote = false;
  for (const LimitLine& line : LinesOf(cgroups, group, limits)) {
    const absl::StatusOr<bool> held = line.IsHeld();
    absl::Status status = held.status();
    if (held.ok() && !*held) {
      wrote = true;
      status = Write(line.Path(), line.device + " " + line.wanted);
    }
    BERTH_RETURN_IF_ERROR(cgroups.v2() ? status : UnlessGone(line.folder, status));
  }
  return wrote;
}

absl::Status CheckPin(const Cgroups& cgroups, const std::string& group, const Pin& pin) {
  for (const auto& [name, wanted] : FilesOf(pin)) {
    if (wanted->empty()) continue;
    // On cgroup v2 the kernel cuts a cpuset to its parent's, or ignores one that is outside it.
    const std::string file = fmt::format("{}/{}{}", cgroups.Folder("cpuset", group), name,
                                         cgroups.v2() ? ".effective" : "");
    BERTH_ASSIGN_OR_RETURN(const IdSet held, ParseFile(file, ParseIdList));
    if (held == *wanted) continue;
    return absl::FailedPreconditionError(fmt::format(
        "the kernel has {} for {}, and not {}", FormatIdList(held), name, FormatIdList(*wanted)));
  }
  return absl::OkStatus();
}

absl::Status CheckLimit(const Cgroups& cgroups, const std::string& group,
                        const DeviceLimit& limit) {
  for (const LimitLine& line : LinesOf(cgroups, group, {&limit, 1})) {
    const absl::StatusOr<bool> held = line.IsHeld();
    BERTH_RETURN_IF_ERROR(UnlessGone(line.folder, held.status()));
    if (held.value_or(true)) continue;
    return absl::FailedPreconditionError(
        fmt::format("the kernel's {} lacks \"{} {}\"", line.file, line.device, line.wanted));
  }
  return absl::OkStatus();
}

absl::Status StartCountingIo(const Cgroups& cgroups, const std::string& device) {
  return Write(cgroups.Folder("blkio", cgroups.Pods()) + "/blkio.throttle.read_bps_device",
               device + " 0");
}

}  // namespace berth::plugin
