#include "deviceplugin/host/disk_scanner.h"

#include <fmt/core.h>
#include <glob.h>

#include <filesystem>
#include <utility>

#include "core/text.h"
#include "deviceplugin/host/project_quota.h"
#include "deviceplugin/host/sysfs.h"

namespace berth::plugin {
namespace {

std::string ZfsPoolOf(const Mount& mount) {
  return mount.type == "zfs" ? mount.source.substr(0, mount.source.find('/')) : "";
}

bool IsGlob(const std::string& path) { return path.find_first_of("*?[") != std::string::npos; }

// Whether the profile says how much of a resource this very disk has.
bool HasOwnCapacity(const HostDisk& disk, Resource resource) {
  const auto settings = disk.settings.resources.find(resource);
  return !disk.by_glob && settings != disk.settings.resources.end() && settings->second.capacity;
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

DiskScanner::DiskScanner(const HostPaths& host, std::vector<Mount> mounts, DiskIds& ids,
                         HostDisks& found, Questions ask)
    : host_(host),
      mounts_(std::move(mounts), !host.root.empty()),
      devices_(host),
      ids_(ids),
      found_(found),
      ask_(std::move(ask)) {}

bool DiskScanner::Hangs(const std::string& path) {
  const Mount* mount = path.empty() ? nullptr : mounts_.Holding(path);
  if (mount == nullptr) return false;
  const auto [known, added] = hanging_.try_emplace(mount->point);
  if (added) known->second = !ask_.answers(mount->point);
  return known->second;
}

void DiskScanner::AddConfigured(DiskSettings settings) {
  const std::vector<std::string> paths = Expand(settings.path);
  const bool by_glob = IsGlob(settings.path);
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
    const Mount* mount = MountOf(path);
    if (!settings.folder && !mounts_.IsMountPoint(host_.Resolve(path))) {
      found_.unmounted.insert(path);
      Complain("NotMounted", path +
                                 " is not a mount point; mount its disk, or set `folder: true` "
                                 "to use a folder on the disk that it is on");
    } else if (mount != nullptr && IsShared(*mount)) {
      Complain("SharedFileSystem",
               fmt::format("{} is on {}, which other machines may share; only local disks are used",
                           path, mount->type));
    } else {
      NoteClasses(Add(settings, by_glob), settings);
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
    HostDisk added{
        .settings = settings, .key = block->key, .block = block, .entries = block->entries};
    added.id = IdOf(added, nullptr);
    by_key_[block->key] = found_.disks.size();
    disk = &found_.disks.emplace_back(std::move(added));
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
      if (disk.block) disk.entries.insert(disk.block->numbers.begin(), disk.block->numbers.end());
    }
  }
}

void DiskScanner::AddStateFolderIfUsed() {
  const std::string path(kStateFolder);
  if (Hangs(path)) return;
  const Mount* mount = MountOf(path);
  if (mount != nullptr && !IsShared(*mount) && !Subfolders(host_.At(path) + kScratchArea).empty()) {
    Add({.path = path, .folder = true, .scratch = false});
  }
}

void DiskScanner::AddDefault() {
  const std::string path = host_.PodResourcesFolder();
  // The disk of a path that hangs may still have been added by another path.
  const Mount* hanging = Hangs(path) ? mounts_.Holding(path) : nullptr;
  HostDisk* disk = hanging != nullptr ? Known(*hanging, devices_.Under(*hanging))
                                      : Add({.path = path, .folder = true, .scratch = false});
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
  const Mount* mount = MountOf(disk.settings.path);
  return mount != nullptr && KeyOf(*mount, devices_.Under(*mount)) == disk.key;
}

void DiskScanner::CheckForSharedDrives() {
  std::map<std::string, std::vector<const HostDisk*>> users;
  for (const HostDisk& disk : found_.disks) {
    if (!disk.zfs_pool.empty()) users["the ZFS pool " + disk.zfs_pool].push_back(&disk);
    if (!disk.block) continue;
    for (const std::string& drive : disk.block->drives) users[drive].push_back(&disk);
  }
  std::set<std::vector<const HostDisk*>> reported;
  for (const auto& [drive, disks] : users) {
    // The datasets of a pool each show all of its free space.
    const bool share_space = std::ranges::count_if(disks, [](const HostDisk* disk) {
                               return !disk->zfs_pool.empty() && disk->settings.scratch;
                             }) > 1;
    const auto has_share = [&](const HostDisk* disk) {
      return HasOwnCapacity(*disk, kDiskBandwidth) &&
             (!share_space || !disk->settings.scratch || HasOwnCapacity(*disk, kDiskSpace));
    };
    if (disks.size() < 2 || std::ranges::all_of(disks, has_share) || !reported.insert(disks).second)
      continue;
    std::vector<std::string> paths;
    paths.reserve(disks.size());
    for (const HostDisk* disk : disks) paths.push_back(disk->settings.path);
    Complain("SharedDrive",
             fmt::format("{} share {}, and each is offered all of it; list each path by itself, "
                         "with its share of the bandwidth{} as its capacity",
                         Join(paths, " and "), drive, share_space ? " and of the space" : ""));
  }
}

void DiskScanner::Complain(const std::string& reason, const std::string& message) {
  found_.conditions.push_back({"Disks", reason, message});
}

std::string DiskScanner::IdOf(const HostDisk& disk, const HostDisk* replaced) {
  const std::string& path = disk.settings.path;
  const std::string file_system = disk.measurable ? FileSystemId(host_.At(path)) : "";
  const std::string by_hardware = disk.block ? AsDiskId(disk.block->identity) : "";
  const std::string by_file_system = file_system.empty() ? "" : "fs-" + file_system;
  std::vector<std::string> marks;
  if (disk.block && !disk.block->mark.empty()) marks.push_back(disk.block->mark);
  if (disk.block && !file_system.empty()) marks.push_back(by_file_system);

  const auto is_listed = [&](const std::string& id) {
    const HostDisk* namesake = found_.Find(ids_.Shortened(id));
    return namesake != nullptr && namesake != replaced;
  };
  // The copy of a disk has the original's file system, and must not take the original's id.
  const auto is_anothers = [&](const std::string& id) {
    const auto gives_id = [&](const std::string& identity) { return AsDiskId(identity) == id; };
    return is_listed(id) || (id != by_hardware && id != by_file_system &&
                             std::ranges::any_of(devices_.IdentitiesBeside(disk.block), gives_id));
  };
  std::vector<std::string> choices = {ids_.Recall(marks, is_anothers), by_hardware, by_file_system};
  // Pods can hold a later choice, if the plugin that admitted them could not find the drive.
  std::stable_partition(choices.begin(), choices.end(),
                        [this](const std::string& id) { return ids_.IsHeld(id); });
  for (const std::string& id : choices) {
    if (id.empty() || is_listed(id)) continue;
    ids_.Remember(marks, id);
    return ids_.Shortened(id);
  }
  Complain("NoStableId", "the disk under " + path +
                             " has no WWID, serial or file system UUID; it is known by its path");
  return ids_.Shortened(AsDiskId("path" + path));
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
  const Mount* mount = exists || volume.made_on_use ? MountOf(path) : nullptr;
  HostDisk* disk = mount != nullptr ? Known(*mount, devices_.Under(*mount)) : nullptr;
  if (disk != nullptr && exists && volume.bound_size > 0 && disk->settings.scratch &&
      KeyOf(*mount, std::nullopt) == disk->bare_key) {
    disk->sharing_space[name] = volume;
  }
  if (disk != nullptr || mount == nullptr || ZfsPoolOf(*mount).empty()) return disk;
  // Provisioners make a dataset for each volume.
  const auto same_pool = std::ranges::find(found_.disks, ZfsPoolOf(*mount), &HostDisk::zfs_pool);
  return same_pool != found_.disks.end() ? &*same_pool : nullptr;
}

std::vector<std::string> DiskScanner::Expand(const std::string& pattern) {
  if (!IsGlob(pattern)) return {pattern};
  const std::string fixed = pattern.substr(0, pattern.rfind('/', pattern.find_first_of("*?[")));
  const std::string here = host_.At(fixed);
  std::string literal;
  for (const char c : here) literal.append(c == '/' ? "" : "\\").push_back(c);
  glob_t matches{};
  // Asking glob() for folders only would make it touch each match, and one of them may hang.
  glob((literal + pattern.substr(fixed.size())).c_str(), 0, nullptr, &matches);
  std::vector<std::string> paths;
  for (std::size_t at = 0; at < matches.gl_pathc; ++at) {
    std::string path = fixed + (matches.gl_pathv[at] + here.size());
    if (path.ends_with("/lost+found")) continue;
    if (Hangs(path) || std::filesystem::is_directory(host_.At(path), ignored_))
      paths.push_back(std::move(path));
  }
  globfree(&matches);
  return paths;
}

const Mount* DiskScanner::MountOf(const std::string& path) const {
  return mounts_.Holding(host_.Resolve(path));
}

std::string DiskScanner::KeyOf(const Mount& mount, const std::optional<BlockDisk>& block) {
  return block ? block->key : mount.device + " " + mount.source;
}

HostDisk* DiskScanner::Known(const Mount& mount, const std::optional<BlockDisk>& block) {
  const auto known = by_key_.find(KeyOf(mount, block));
  if (known == by_key_.end()) return nullptr;
  HostDisk& disk = found_.disks[known->second];
  if (block) disk.entries.insert(block->entries.begin(), block->entries.end());
  return &disk;
}

bool DiskScanner::UsedForScratch(const DiskSettings& settings) const {
  return settings.scratch && Exists(host_.At(settings.path) + kScratchArea);
}

HostDisk* DiskScanner::Add(const DiskSettings& settings, bool by_glob) {
  const Mount* mount = MountOf(settings.path);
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
                .zfs_pool = ZfsPoolOf(*mount),
                .by_glob = by_glob,
                .read_only = mount->file_system_read_only || (settings.scratch && mount->read_only),
                .measurable = host_.root.empty() || DeviceNumber(here) == mount->device};
  if (block) disk.entries = block->entries;
  if (settings.quota && settings.scratch) {
    // Another machine's file system can only be judged by its mount options.
    const char* by_options = mount->project_quota ? "" : kNoProjectQuotas;
    disk.no_quota =
        host_.root.empty() ? Message(ask_.check_quotas(here + kScratchArea)) : by_options;
  }
  disk.id = IdOf(disk, known);
  if (known != nullptr) {
    disk.entries.merge(known->entries);
    return &(*known = std::move(disk));
  }
  by_key_[disk.key] = found_.disks.size();
  return &found_.disks.emplace_back(std::move(disk));
}

}  // namespace berth::plugin
