#include "deviceplugin/host/disks.h"

#include <fmt/core.h>
#include <glob.h>

#include <filesystem>
#include <utility>

#include "core/text.h"
#include "deviceplugin/host/sysfs.h"

namespace berth::plugin {
namespace {

// Safe in a device id, a label value's place and a comma-separated list.
std::string AsId(std::string_view text) {
  std::string id;
  for (const char c : text) {
    const bool plain = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' || c == '-';
    if (plain || !id.ends_with('_')) id += plain ? c : '_';
  }
  return id.substr(0, 160);
}

absl::StatusOr<std::string> ReadMountTable(const HostPaths& host) {
  if (host.root.empty()) return ReadFile("/proc/self/mountinfo");
  // In another root's /proc, "self" would be this process. Older captures have only "mounts".
  const std::string first = host.At("/proc/1/mountinfo");
  return ReadFile(Exists(first) ? first : host.At("/proc/mounts"));
}

// Whether other machines may have the same files. Each node's plugin would take the other nodes'
// scratch folders for orphans, and offer all of the space and bandwidth as its own.
bool IsShared(const Mount& mount) {
  constexpr std::string_view kTypes[] = {"9p",    "afs",  "beegfs",   "ceph",   "cifs",
                                         "gfs2",  "gpfs", "lustre",   "nfs",    "nfs4",
                                         "ocfs2", "smb3", "virtiofs", "wekafs", "fuse"};
  return std::ranges::count(kTypes, mount.type.substr(0, mount.type.find('.'))) != 0;
}

// One pass over the mounts and block devices.
class Scanner {
 public:
  // `answers` says whether the file system at a mount point answers in time.
  Scanner(const HostPaths& host, std::vector<Mount> mounts, HostDisks& found,
          std::function<bool(const std::string&)> answers)
      : host_(host),
        mounts_(std::move(mounts)),
        devices_(host),
        found_(found),
        answers_(std::move(answers)) {}

  // Whether touching the path would hang. Each mount is asked once.
  bool Hangs(const std::string& path) {
    const Mount* mount = MountOf(path);
    if (mount == nullptr) return false;
    const auto [known, added] = hanging_.try_emplace(mount->point);
    if (added) known->second = !answers_(mount->point);
    return known->second;
  }

  void AddConfigured(DiskSettings settings) {
    const std::vector<std::string> paths = Expand(settings.path);
    if (paths.empty()) Complain("NoMatch", settings.path + " matches no folder");
    for (const std::string& path : paths) {
      if (!IsUtf8(path)) {
        // The kubelet cannot decode a reply that holds such a path, and fails the pod.
        Complain("NotUtf8", Quoted(path) +
                                " is not used, because Kubernetes takes only paths in UTF-8; "
                                "mount the disk under another name");
        continue;
      }
      if (Hangs(path)) {
        Complain("NotAnswering", "the file system under " + path + " does not answer");
        continue;
      }
      settings.path = path;
      const Mount* mount = MountOf(Resolved(path));
      if (!settings.folder && !IsMountPoint(Resolved(path))) {
        found_.unmounted.insert(path);
        Complain("NotMounted", path +
                                   " is not a mount point; mount its disk, or set `folder: true` "
                                   "to use a folder on the disk that it is on");
      } else if (mount != nullptr && IsShared(*mount)) {
        Complain(
            "SharedFileSystem",
            fmt::format("{} is on {}, which other machines may share; only local disks are used",
                        path, mount->type));
      } else {
        Add(settings);
      }
    }
  }

  // Pods may have folders there from before the node had a profile that names other disks. They
  // must still be measured and removed.
  void AddStateFolderIfUsed() {
    const std::string path(kStateFolder);
    const Mount* mount = MountOf(Resolved(path));
    if (mount != nullptr && !IsShared(*mount) &&
        !Subfolders(host_.At(path) + kScratchArea).empty()) {
      Add({.path = path, .folder = true, .scratch = false});
    }
  }

  void AddDefault() {
    HostDisk* disk = Add({.path = host_.PodResourcesFolder(), .folder = true, .scratch = false});
    if (disk != nullptr) disk->is_default = true;
  }

  void AddVolume(const std::string& name, const std::string& path) {
    if (Hangs(path)) return;
    const Mount* mount = Exists(host_.At(path)) ? MountOf(Resolved(path)) : nullptr;
    if (mount == nullptr || found_.unmounted.contains(path) ||
        !std::filesystem::is_directory(host_.At(path), ignored_)) {
      return;
    }
    if (HostDisk* disk = Known(*mount, devices_.Under(*mount))) found_.volumes[name] = disk->id;
  }

  bool StillLeadsTo(const HostDisk& disk) {
    const Mount* mount = MountOf(Resolved(disk.settings.path));
    return mount != nullptr && KeyOf(*mount, devices_.Under(*mount)) == disk.key;
  }

  // Arrays and volumes over the same drives cannot each have those drives' whole bandwidth.
  void CheckForSharedDrives() {
    std::map<std::string, const HostDisk*> users;
    for (const HostDisk& disk : found_.disks) {
      const auto bandwidth = disk.settings.resources.find(kDiskBandwidth);
      if (!disk.block || (bandwidth != disk.settings.resources.end() && bandwidth->second.capacity))
        continue;
      for (const std::string& drive : disk.block->drives) {
        const HostDisk* other = users.try_emplace(drive, &disk).first->second;
        if (other == &disk) continue;
        Complain("SharedDrive", fmt::format("{} and {} both lie on {}; give each its share of the "
                                            "bandwidth as a capacity of its own",
                                            other->settings.path, disk.settings.path, drive));
        break;
      }
    }
  }

 private:
  void Complain(const std::string& reason, const std::string& message) {
    found_.conditions.push_back({"Disks", reason, message});
  }

  std::vector<std::string> Expand(const std::string& pattern) {
    if (pattern.find_first_of("*?[") == std::string::npos) return {pattern};
    std::string root;
    for (const char c : host_.root) root.append(c == '/' ? "" : "\\").push_back(c);
    glob_t matches{};
    // Asking glob() for folders only would make it touch each match, and one of them may hang.
    glob((root + pattern).c_str(), 0, nullptr, &matches);
    std::vector<std::string> paths;
    for (std::size_t at = 0; at < matches.gl_pathc; ++at) {
      std::string path = matches.gl_pathv[at] + host_.root.size();
      if (path.ends_with("/lost+found")) continue;
      if (Hangs(path) || std::filesystem::is_directory(host_.At(path), ignored_))
        paths.push_back(std::move(path));
    }
    globfree(&matches);
    return paths;
  }

  std::string Resolved(const std::string& path) {
    const std::string real = std::filesystem::weakly_canonical(host_.At(path), ignored_);
    return !real.empty() && real.starts_with(host_.root) ? real.substr(host_.root.size()) : path;
  }

  // The deepest mount above the path; of two on one folder, the later covers the earlier.
  const Mount* MountOf(const std::string& path) const {
    const Mount* best = nullptr;
    for (const Mount& mount : mounts_) {
      const bool above = mount.point == "/" || (path + "/").starts_with(mount.point + "/");
      if (above && (best == nullptr || mount.point.size() >= best->point.size())) best = &mount;
    }
    return best;
  }

  // In a container every host folder is a mount. One that is only a folder on the host shows its
  // own name as its root.
  bool IsMountPoint(const std::string& path) const {
    const Mount* mount = MountOf(path);
    return mount != nullptr && mount->point == path &&
           (mount->root == "/" || !(path.ends_with(mount->root) || mount->root.ends_with(path)));
  }

  static std::string KeyOf(const Mount& mount, const std::optional<BlockDisk>& block) {
    return block ? block->name : mount.device + " " + mount.source;
  }

  // The disk, if it has been added by another path.
  HostDisk* Known(const Mount& mount, const std::optional<BlockDisk>& block) {
    const auto known = by_key_.find(KeyOf(mount, block));
    if (known == by_key_.end()) return nullptr;
    HostDisk& disk = found_.disks[known->second];
    if (block) disk.entries.insert(block->entry);
    return &disk;
  }

  bool UsedForScratch(const DiskSettings& settings) const {
    return settings.scratch && Exists(host_.At(settings.path) + kScratchArea);
  }

  HostDisk* Add(const DiskSettings& settings) {
    const Mount* mount = MountOf(Resolved(settings.path));
    if (mount == nullptr) return nullptr;
    const std::optional<BlockDisk> block = devices_.Under(*mount);
    HostDisk* known = Known(*mount, block);
    // Of two paths the first counts, unless pods' folders are already under the second.
    if (known != nullptr &&
        (!UsedForScratch(settings) || !known->settings.scratch || UsedForScratch(known->settings)))
      return known;

    const std::string here = host_.At(settings.path);
    HostDisk disk{
        .settings = settings,
        .key = KeyOf(*mount, block),
        .bare_key = KeyOf(*mount, std::nullopt),
        .block = block,
        .read_only = mount->file_system_read_only || (settings.scratch && mount->read_only),
        .measurable = host_.root.empty() || DeviceNumber(here) == mount->device};
    if (block) disk.entries.insert(block->entry);
    const std::string file_system = disk.measurable ? FileSystemId(here) : "";
    const HostDisk* namesake = found_.Find("fs-" + file_system);
    if (block && !block->identity.empty()) {
      disk.id = AsId(block->identity);
    } else if (!file_system.empty() && (namesake == nullptr || namesake == known)) {
      disk.id = "fs-" + file_system;
    } else {
      disk.id = AsId("path" + settings.path);
      Complain("NoStableId",
               "the disk under " + settings.path +
                   " has no WWID, serial or file system UUID; it is known by its path");
    }
    if (known != nullptr) {
      disk.entries.merge(known->entries);
      return &(*known = std::move(disk));
    }
    by_key_[disk.key] = found_.disks.size();
    return &found_.disks.emplace_back(std::move(disk));
  }

  const HostPaths& host_;
  const std::vector<Mount> mounts_;
  const BlockDevices devices_;
  HostDisks& found_;
  const std::function<bool(const std::string&)> answers_;
  std::map<std::string, bool> hanging_;  // By mount point.
  std::map<std::string, std::size_t> by_key_;
  std::error_code ignored_;
};

}  // namespace

Amount HostDisk::Floor() const {
  return std::max(settings.keep_free_bytes,
                  settings.keep_free_share.Times(space ? space->size : 0));
}

std::string HostDisk::Fault() const {
  if (!missing.empty()) return missing;
  if (hangs) return "not answering";
  if (read_only) return "read-only";
  if (!write_error.empty()) return "not writable: " + write_error;
  if (!settings.scratch || !space) return {};
  if (space->inodes > 0 && space->free_inodes <= space->InodeFloor()) return "full: out of inodes";
  return space->free <= Floor() ? "full: less is free than keepFree" : "";
}

const HostDisk* HostDisks::Find(const std::string& id) const {
  for (const HostDisk& disk : disks) {
    if (disk.id == id) return &disk;
  }
  return nullptr;
}

std::map<std::string, std::string> HostDisks::Paths() const {
  std::map<std::string, std::string> paths;
  for (const HostDisk& disk : disks) paths[disk.id] = disk.settings.path;
  return paths;
}

std::optional<absl::StatusOr<Space>> DiskFinder::AskSpace(const std::string& path) {
  if (unanswered_.contains(path)) return std::nullopt;
  const auto now = std::chrono::steady_clock::now();
  auto result = queue_->Submit([read = reader_.read, path = host_.At(path)] { return read(path); });
  if (IsReady(result, reader_.wait)) return result.get();
  unanswered_[path] = {std::move(result), now};
  queue_ = std::make_unique<IoQueue>();  // The old one's thread stays with the disk that hangs.
  return std::nullopt;
}

void DiskFinder::UpdateSpace(HostDisk& disk) {
  const std::string& path = disk.settings.path;
  const std::optional<absl::StatusOr<Space>> space = AskSpace(path);
  disk.hangs = !space && std::chrono::steady_clock::now() - unanswered_.at(path).started >=
                             reader_.hangs_after;
  if (!space) return;
  if (space->ok()) disk.space = **space;
  disk.missing = Message(space->status());
}

const HostDisks& DiskFinder::Find(const std::vector<DiskSettings>& settings,
                                  const std::map<std::string, std::string>& volumes,
                                  const std::set<std::string>& held, bool rescan) {
  absl::StatusOr<std::string> mounts_text = ReadMountTable(host_);
  const bool let_go = std::any_of(
      found_.disks.begin(), found_.disks.end(),
      [&](const HostDisk& disk) { return !disk.missing.empty() && !held.contains(disk.id); });
  // The last scan may have passed over a disk that has answered since.
  const bool recovered = std::erase_if(unanswered_, [](const auto& entry) {
                           return IsReady(entry.second.result);
                         }) > 0;
  if (rescan || recovered || let_go || mounts_text != mounts_text_ || settings != settings_ ||
      volumes != volumes_) {
    settings_ = settings;
    volumes_ = volumes;
    Scan(mounts_text, held);
    mounts_text_ = std::move(mounts_text);
  }
  for (HostDisk& disk : found_.disks) {
    disk.pulled |= disk.block && !Exists(host_.At("/sys/block/" + disk.block->name));
    if (disk.pulled) {
      disk.detached = true;
      disk.missing = "gone: the device has been removed";
    } else if (disk.missing.empty() && disk.measurable) {
      UpdateSpace(disk);
    }
  }
  return found_;
}

void DiskFinder::Scan(const absl::StatusOr<std::string>& mounts_text,
                      const std::set<std::string>& held) {
  auto mounts = mounts_text.ok() ? ParseMounts(*mounts_text) : mounts_text.status();
  if (!mounts.ok()) {
    found_.conditions = {{"Disks", "Unreadable", Message(mounts.status())}};
    return;
  }
  HostDisks before = std::exchange(found_, {});
  Scanner scanner(host_, *std::move(mounts), found_,
                  [this](const std::string& point) { return AskSpace(point).has_value(); });
  for (const DiskSettings& settings : settings_) scanner.AddConfigured(settings);
  scanner.CheckForSharedDrives();
  scanner.AddStateFolderIfUsed();
  scanner.AddDefault();
  for (const auto& [name, path] : volumes_) scanner.AddVolume(name, path);

  for (HostDisk& old : before.disks) {
    const bool unmounted = found_.unmounted.contains(old.settings.path);
    // A file system that outlives its drive must not pass for a new disk without one.
    const auto orphan =
        std::find_if(found_.disks.begin(), found_.disks.end(),
                     [&](const HostDisk& disk) { return old.block && disk.key == old.bare_key; });
    if (orphan != found_.disks.end()) {
      old.pulled = true;
      *orphan = std::move(old);
    } else if (found_.Find(old.id) == nullptr && scanner.Hangs(old.settings.path)) {
      found_.disks.push_back(std::move(old));
    } else if (found_.Find(old.id) == nullptr && (unmounted || held.contains(old.id))) {
      old.missing = unmounted ? kNotMounted : "gone: no longer at a configured path";
      old.detached = !scanner.StillLeadsTo(old);
      old.is_default = false;
      found_.disks.push_back(std::move(old));
    }
  }
  // Pods stay charged and limited on a disk that is missing or hangs, by way of their volumes too.
  for (const auto& [name, id] : before.volumes) {
    const HostDisk* disk = found_.Find(id);
    if (disk == nullptr || !volumes_.contains(name)) continue;
    if (disk->missing.empty() && !disk->pulled && !scanner.Hangs(volumes_.at(name))) continue;
    // A bare mount point is on the boot disk. Any other disk there is a replacement.
    std::string& now = found_.volumes.try_emplace(name, id).first->second;
    if (const HostDisk* there = found_.Find(now); there == nullptr || there->is_default) now = id;
  }
}

}  // namespace berth::plugin
