#include "deviceplugin/host/disks.h"

#include <utility>

#include "deviceplugin/host/disk_scanner.h"
#include "deviceplugin/host/project_quota.h"
#include "deviceplugin/host/sysfs.h"

namespace berth::plugin {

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

bool DiskFinder::CollectLateAnswers() {
  bool any = false;
  for (auto entry = unanswered_.begin(); entry != unanswered_.end();) {
    if (!IsReady(entry->second.result)) {
      ++entry;
      continue;
    }
    const absl::StatusOr<Space> space = entry->second.result.get();
    for (HostDisk& disk : found_.disks) {
      if (space.ok() && disk.measurable && disk.settings.path == entry->first) disk.space = *space;
    }
    entry = unanswered_.erase(entry);
    any = true;
  }
  return any;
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

absl::Status DiskFinder::AskQuotas(const std::string& path) {
  QuotaCheck& check = quota_checks_[path];
  if (!check.pending.valid()) {
    check.pending = check.queue.Submit([path] { return CheckProjectQuotas(path); });
    check.pending.wait_for(reader_.wait);
  }
  if (IsReady(check.pending)) check.latest = check.pending.get();
  return check.latest;
}

const HostDisks& DiskFinder::Find(const std::vector<DiskSettings>& settings,
                                  const VolumeSources& volumes, const std::set<std::string>& held,
                                  bool rescan) {
  absl::StatusOr<std::string> mounts_text = ReadMountTable(host_);
  // A disk that is merely not mounted stays listed, whether or not pods hold it.
  const bool let_go = std::ranges::any_of(found_.disks, [&](const HostDisk& disk) {
    return !disk.missing.empty() && disk.missing != kNotMounted && !held.contains(disk.id);
  });
  // The last scan may have passed over a disk that has answered since.
  const bool recovered = CollectLateAnswers();
  // An id that pods turn out to hold can be the unshortened one of a disk that was found.
  const bool held_anew = std::ranges::any_of(held, [this](const std::string& id) {
    return !held_.contains(id) && found_.Find(id) == nullptr;
  });
  held_ = held;
  if (rescan || recovered || let_go || held_anew || mounts_text != mounts_text_ ||
      settings != settings_ || volumes != volumes_) {
    settings_ = settings;
    volumes_ = volumes;
    Scan(mounts_text, held);
    mounts_text_ = std::move(mounts_text);
  }
  for (HostDisk& disk : found_.disks) {
    disk.pulled |= disk.block && !IsPresent(host_, *disk.block);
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
  if (!ids_) ids_.emplace(ReadAttribute(host_.At(std::string(kStateFolder) + "/" + kDiskIdsFile)));
  ids_->StartScan(held);
  DiskScanner scanner(
      host_, *std::move(mounts), *ids_, found_,
      {.answers = [this](const std::string& point) { return AskSpace(point).has_value(); },
       .check_quotas = [this](const std::string& path) { return AskQuotas(path); }});
  for (const DiskSettings& settings : settings_) {
    if (!settings.IsDevice()) scanner.AddConfigured(settings);
  }
  for (const DiskSettings& settings : settings_) {
    if (settings.IsDevice()) scanner.AddDevice(settings);
  }
  scanner.AssignClasses();
  scanner.AddStateFolderIfUsed();
  scanner.AddDefault();
  scanner.CheckForSharedDrives();
  for (const auto& [name, volume] : volumes_) scanner.AddVolume(name, volume);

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
    const bool hangs = scanner.Hangs(volumes_.at(name).path) || scanner.Hangs(disk->settings.path);
    if (disk->missing.empty() && !disk->pulled && !hangs) continue;
    // A bare mount point is on the boot disk. Any other disk there is a replacement.
    std::string& now = found_.volumes.try_emplace(name, id).first->second;
    if (const HostDisk* there = found_.Find(now); there == nullptr || there->is_default) now = id;
  }
}

}  // namespace berth::plugin
