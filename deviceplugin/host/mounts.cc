#include "deviceplugin/host/mounts.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/text.h"
#include "support/files.h"

namespace berth::plugin {
namespace {

// The kernel writes a blank, a comma or a backslash in a path as \ooo.
std::string Unescape(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\' && at + 3 < text.size()) {
      plain +=
          static_cast<char>((text[at + 1] & 3) << 6 | (text[at + 2] & 7) << 3 | (text[at + 3] & 7));
      at += 3;
    } else {
      plain += text[at];
    }
  }
  return plain;
}

// From Linux 6.15, ext4 stays "rw" after an error, and adds one of the other two.
bool IsReadOnly(std::string_view options) {
  return std::ranges::any_of(Split(options, ","), [](std::string_view option) {
    return option == "ro" || option == "emergency_ro" || option == "shutdown";
  });
}

bool HasProjectQuota(std::string_view options) {
  return std::ranges::count(Split(options, ","), "prjquota") != 0;
}

std::string SubvolumeIn(std::string_view options) {
  constexpr std::string_view kName = "subvol=";
  for (const std::string_view option : Split(options, ",")) {
    if (option.starts_with(kName)) return Unescape(option.substr(kName.size()));
  }
  return {};
}

bool LiesOn(const std::string& path, const Mount& mount) {
  return mount.point == "/" || (path + "/").starts_with(mount.point + "/");
}

}  // namespace

bool Mount::IsMountedOnHostAt(const std::string& path) const {
  // Installers name subvolumes after their mount points. Only one whose name goes on to the left,
  // such as /@/mnt/a for /mnt/a, is simply in its place within the host's root.
  if (root == subvolume) return root == path || !root.ends_with(path);
  return root == "/" || !(path.ends_with(root) || root.ends_with(path));
}

absl::StatusOr<std::vector<Mount>> ParseMounts(std::string_view text) {
  std::vector<Mount> mounts;
  for (const std::string_view line : Split(text, "\n")) {
    const std::vector<std::string_view> fields = Split(line, " ");
    const auto dash = std::find(fields.begin(), fields.end(), "-");
    if (dash - fields.begin() >= 6 && fields.end() - dash >= 3) {
      mounts.push_back({.device = std::string(fields[2]),
                        .root = Unescape(fields[3]),
                        .point = Unescape(fields[4]),
                        .type = std::string(dash[1]),
                        .source = Unescape(dash[2]),
                        .read_only = IsReadOnly(fields[5]),
                        .file_system_read_only = IsReadOnly(fields.back()),
                        .project_quota = HasProjectQuota(fields.back()),
                        .subvolume = SubvolumeIn(fields.back()),
                        .id = std::string(fields[0]),
                        .parent = std::string(fields[1])});
    } else if (fields.size() == 6) {
      mounts.push_back({.root = "/",
                        .point = Unescape(fields[1]),
                        .type = std::string(fields[2]),
                        .source = Unescape(fields[0]),
                        .read_only = IsReadOnly(fields[3]),
                        .project_quota = HasProjectQuota(fields[3])});
    } else {
      return Invalid("unexpected line " + Quoted(line));
    }
  }
  return mounts;
}

absl::StatusOr<std::string> ReadMountTable(const HostPaths& host) {
  if (host.root.empty()) return ReadFile("/proc/self/mountinfo");
  // Process 1 comes first, since in a live /proc "self" would be this process. Tools that capture a
  // machine each keep another of these files, and `tar` leaves those of /proc empty.
  for (const char* path : {"/proc/1/mountinfo", "/proc/self/mountinfo", "/proc/1/mounts",
                           "/proc/mounts", "/proc/self/mounts", "/etc/mtab"}) {
    if (absl::StatusOr<std::string> text = ReadFile(host.At(path)); text.ok() && !text->empty())
      return text;
  }
  return absl::NotFoundError(host.root +
                             " has no mount table, such as proc/1/mountinfo or proc/mounts");
}

std::vector<const Mount*> MountTree::WayTo(const std::string& path) const {
  std::vector<const Mount*> above;
  std::set<std::string_view> ids;
  for (const Mount& mount : mounts_) {
    ids.insert(mount.id);
    if (LiesOn(path, mount)) above.push_back(&mount);
  }
  if (above.empty() || above[0]->id.empty()) {
    // With only the order to go by, the later covers the earlier. But the root is listed after the
    // mounts that an initramfs has moved onto it.
    std::stable_partition(above.begin(), above.end(),
                          [](const Mount* mount) { return mount->point == "/"; });
    return above;
  }

  // Of the mounts on one parent, a walk meets the one with the shortest path, which hides the rest.
  std::vector<const Mount*> way;
  while (way.size() < above.size()) {
    const Mount* next = nullptr;
    for (const Mount* mount : above) {
      const bool on_top = mount->parent == mount->id || !ids.contains(mount->parent);
      const bool follows = way.empty() ? on_top : !on_top && mount->parent == way.back()->id;
      if (follows && (next == nullptr || mount->point.size() <= next->point.size())) next = mount;
    }
    if (next == nullptr) break;
    way.push_back(next);
  }
  return way;
}

const Mount* MountTree::Holding(const std::string& path) const {
  const std::vector<const Mount*> way = WayTo(path);
  return way.empty() ? nullptr : way.back();
}

bool MountTree::IsMountPoint(const std::string& path) const {
  const std::vector<const Mount*> way = WayTo(path);
  if (way.empty() || way.back()->point != path) return false;
  const Mount& mount = *way.back();
  const auto below = std::find_if(way.rbegin(), way.rend(),
                                  [&](const Mount* each) { return each->point != path; });
  if (below == way.rend()) return true;
  // A container's root is not the host's, so it cannot show what the host has at the path.
  if (!of_host_ && (*below)->point == "/") return mount.IsMountedOnHostAt(path);
  const std::filesystem::path covered =
      (*below)->root / std::filesystem::path(path).lexically_relative((*below)->point);
  return mount.device != (*below)->device || mount.root != covered;
}

}  // namespace berth::plugin
