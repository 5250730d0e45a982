#include "deviceplugin/host/disk_scanner.h"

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

// Whether other machines may have the same files. Each node's plugin would take the other nodes'
// scratch folders for orphans, and offer all of the space and bandwidth as its own.
bool IsShared(const Mount& mount) {
  constexpr std::string_view kTypes[] = {"9p",    "afs",  "beegfs",   "ceph",   "cifs",
                                         "gfs2",  "gpfs", "lustre",   "nfs",    "nfs4",
                                         "ocfs2", "smb3", "virtiofs", "wekafs", "fuse"};
  return std::ranges::count(kTypes, mount.type.substr(0, mount.type.find('.'))) != 0;
}

}  // namespace

DiskScanner::DiskScanner(const HostPaths& host, std::vector<Mount> mounts, HostDisks& found,
                         std::function<bool(const std::string&)> answers)
    : host_(host),
      mounts_(std::move(mounts)),
      devices_(host),
      found_(found),
      answers_(std::move(answers)) {}

bool DiskScanner::Hangs(const std::string& path) {
  const Mount* mount = path.empty() ? nullptr : MountOf(path);
  if (mount == nullptr) return false;
  const auto [known, added] = hanging_.try_emplace(mount->point);
  if (added) known->second = !answers_(mount->point);
  return known->second;
}

void DiskScanner::AddConfigured(DiskSettings settings) {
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
      Complain("SharedFileSystem",
               fmt::format("{} is on {}, which other machines may share; only local disks are used",
                           path, mount->type));
    } else {
      NoteClasses(Add(settings), settings);
    }
  }
}

void DiskScanner::AddDevice(const DiskSettings& settings) {
  const Mount unmounted{.source = settings.path};
  const std::optional<BlockDisk> block = devices_.Under(unmounted);
  if (!block) {
    return Complain(
        "NoMatch",
        settings.path +
            " is no block device that Berth can find; write a name such as /dev/nvme1n1 or "
            "/dev/mapper/NAME, or a link in /dev/disk/by-id that begins with wwn-, nvme-eui., "
            "md-uuid- or virtio-");
  }
  HostDisk* disk = Known(unmounted, block);
  if (disk == nullptr) {
    by_key_[block->name] = found_.disks.size();
    disk = &found_.disks.emplace_back(
        HostDisk{.id = block->identity.empty() ? IdByPath(settings.path) : AsId(block->identity),
                 .settings = settings,
                 .key = block->name,
                 .block = block,
                 .entries = {block->entry}});
  }
  NoteClasses(disk, settings);
}

void DiskScanner::AssignClasses() {
  for (const auto& [name, positions] : classes_) {
    HostDisk& disk = found_.disks[*positions.begin()];
    if (positions.size() > 1) {
      Complain("AmbiguousStorageClass",
               fmt::format("storageClasses puts {} on {} disks; give each disk a class of its own",
                           Quoted(name), positions.size()));
    } else if (disk.block && disk.block->identity.starts_with("dm-LVM-")) {
      Complain("AmbiguousStorageClass",
               fmt::format("{} is a logical volume over several drives, and other volumes of {} "
                           "do not pass through it; put the volume group on one drive or array",
                           disk.settings.path, Quoted(name)));
    } else {
      disk.storage_classes.push_back(name);
      // Which logical volume is whose only their driver knows, but all their I/O passes here.
      if (disk.block) disk.entries.insert(disk.block->number);
    }
  }
}

void DiskScanner::AddStateFolderIfUsed() {
  const std::string path(kStateFolder);
  const Mount* mount = MountOf(Resolved(path));
  if (mount != nullptr && !IsShared(*mount) && !Subfolders(host_.At(path) + kScratchArea).empty()) {
    Add({.path = path, .folder = true, .scratch = false});
  }
}

void DiskScanner::AddDefault() {
  HostDisk* disk = Add({.path = host_.PodResourcesFolder(), .folder = true, .scratch = false});
  if (disk != nullptr) disk->is_default = true;
}

void DiskScanner::AddVolume(const std::string& name, const VolumeSource& volume) {
  if (Hangs(volume.path)) return;
  const HostDisk* disk = DiskAtPathOf(name, volume);
  for (const HostDisk& each : found_.disks) {
    if (disk == nullptr && std::ranges::count(each.storage_classes, volume.storage_class) != 0)
      disk = &each;
  }
  if (disk != nullptr) found_.volumes[name] = disk->id;
}

bool DiskScanner::StillLeadsTo(const HostDisk& disk) {
  const Mount* mount = MountOf(Resolved(disk.settings.path));
  return mount != nullptr && KeyOf(*mount, devices_.Under(*mount)) == disk.key;
}

void DiskScanner::CheckForSharedDrives() {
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

void DiskScanner::Complain(const std::string& reason, const std::string& message) {
  found_.conditions.push_back({"Disks", reason, message});
}

std::string DiskScanner::IdByPath(const std::string& path) {
  Complain("NoStableId", "the disk under " + path +
                             " has no WWID, serial or file system UUID; it is known by its path");
  return AsId("path" + path);
}

void DiskScanner::NoteClasses(const HostDisk* disk, const DiskSettings& settings) {
  if (disk == nullptr) return;
  for (const std::string& name : settings.storage_classes)
    classes_[name].insert(disk - found_.disks.data());
}

const HostDisk* DiskScanner::DiskAtPathOf(const std::string& name, const VolumeSource& volume) {
  const std::string& path = volume.path;
  if (path.starts_with("/dev/")) {
    const Mount unmounted{.source = path};
    const std::optional<BlockDisk> block = devices_.Under(unmounted);
    return block ? Known(unmounted, block) : nullptr;
  }
  const auto is_above = [&](const std::string& point) {
    return (path + "/").starts_with(point + "/");
  };
  if (path.empty() || std::ranges::any_of(found_.unmounted, is_above)) return nullptr;
  const bool exists = std::filesystem::is_directory(host_.At(path), ignored_);
  const Mount* mount = exists || volume.made_on_use ? MountOf(Resolved(path)) : nullptr;
  HostDisk* disk = mount != nullptr ? Known(*mount, devices_.Under(*mount)) : nullptr;
  if (disk != nullptr && exists && volume.bound_size > 0 && disk->settings.scratch &&
      KeyOf(*mount, std::nullopt) == disk->bare_key) {
    disk->sharing_space[name] = volume;
  }
  return disk;
}

std::vector<std::string> DiskScanner::Expand(const std::string& pattern) {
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

std::string DiskScanner::Resolved(const std::string& path) {
  const std::string real = std::filesystem::weakly_canonical(host_.At(path), ignored_);
  return !real.empty() && real.starts_with(host_.root) ? real.substr(host_.root.size()) : path;
}

const Mount* DiskScanner::MountOf(const std::string& path) const {
  const Mount* best = nullptr;
  for (const Mount& mount : mounts_) {
    const bool above = mount.point == "/" || (path + "/").starts_with(mount.point + "/");
    if (above && (best == nullptr || mount.point.size() >= best->point.size())) best = &mount;
  }
  return best;
}

bool DiskScanner::IsMountPoint(const std::string& path) const {
  const Mount* mount = MountOf(path);
  return mount != nullptr && mount->point == path && mount->IsMountedOnHostAt(path);
}

std::string DiskScanner::KeyOf(const Mount& mount, const std::optional<BlockDisk>& block) {
  return block ? block->name : mount.device + " " + mount.source;
}

HostDisk* DiskScanner::Known(const Mount& mount, const std::optional<BlockDisk>& block) {
  const auto known = by_key_.find(KeyOf(mount, block));
  if (known == by_key_.end()) return nullptr;
  HostDisk& disk = found_.disks[known->second];
  if (block) disk.entries.insert(block->entry);
  return &disk;
}

bool DiskScanner::UsedForScratch(const DiskSettings& settings) const {
  return settings.scratch && Exists(host_.At(settings.path) + kScratchArea);
}

HostDisk* DiskScanner::Add(const DiskSettings& settings) {
  const Mount* mount = MountOf(Resolved(settings.path));
  if (mount == nullptr) return nullptr;
  const std::optional<BlockDisk> block = devices_.Under(*mount);
  HostDisk* known = Known(*mount, block);
  // Of two paths the first counts, unless pods' folders are already under the second.
  if (known != nullptr &&
      (!UsedForScratch(settings) || !known->settings.scratch || UsedForScratch(known->settings)))
    return known;

  const std::string here = host_.At(settings.path);
  HostDisk disk{.settings = settings,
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
    disk.id = IdByPath(settings.path);
  }
  if (known != nullptr) {
    disk.entries.merge(known->entries);
    return &(*known = std::move(disk));
  }
  by_key_[disk.key] = found_.disks.size();
  return &found_.disks.emplace_back(std::move(disk));
}

}  // namespace berth::plugin
