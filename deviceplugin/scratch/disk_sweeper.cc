#include "deviceplugin/scratch/disk_sweeper.h"

#include "deviceplugin/scratch/departed.h"

namespace berth::plugin {
namespace {

// What ext4 keeps for root by default. It is assumed for a disk that has only been seen full.
constexpr Factor kUsualRootReserve{50'000};

}  // namespace

void DiskSweeper::Probe(const std::string& disk, const ScratchArea& area) {
  probing_since_ = Clock::now();
  const absl::Status status = area.Probe();
  probing_since_ = Clock::time_point::max();
  if (status.ok()) state_.SetWriteError(disk, "");
}

void DiskSweeper::NameOwners(const Snapshot& snapshot, const ScratchArea& area,
                             std::vector<ScratchFolder>& folders) {
  // A pod that has a folder in its own name has merely been given the slot of an earlier pod.
  const auto has_own_folder = [&](const std::string& uid) {
    return std::ranges::count(folders, ScratchFolder::OfPod(uid).name, &ScratchFolder::name) != 0;
  };
  for (ScratchFolder& folder : folders) {
    for (const auto& [uid, assignment] : *snapshot.assignments) {
      if (!folder.owner.empty()) break;
      if (!assignment.gone && assignment.slots[Scope::kDisk].contains(folder.slot) &&
          !has_own_folder(uid) && area.SetOwner(folder, uid).ok()) {
        folder.owner = uid;
      }
    }
  }
}

std::set<std::string> DiskSweeper::Abandoned(const std::vector<ScratchFolder>& folders,
                                             Clock::time_point now) {
  const std::map<std::string, Clock::time_point> before = std::exchange(unclaimed_since_, {});
  if (std::ranges::count(folders, "", &ScratchFolder::owner) == 0) return {};
  const absl::StatusOr<std::vector<ListedPod>> listing = kubelet_.ListPods();
  if (!listing.ok()) return {};
  SlotIds held;
  for (const ListedPod& pod : *listing) held.merge(pod.Slots(Scope::kDisk));

  std::set<std::string> abandoned;
  for (const ScratchFolder& folder : folders) {
    if (!folder.owner.empty() || held.contains(folder.slot)) continue;
    const Clock::time_point since = before.contains(folder.name) ? before.at(folder.name) : now;
    unclaimed_since_[folder.name] = since;
    if (now - since >= kUnclaimedFor) abandoned.insert(folder.name);
  }
  return abandoned;
}

std::set<std::string> DiskSweeper::Departed(const std::string& disk,
                                            const std::vector<ScratchFolder>& folders,
                                            const Snapshot& snapshot) const {
  std::set<std::string> owners;
  for (const auto& [uid, assignment] : *snapshot.assignments) {
    if (std::ranges::count(assignment.placement.disks, disk) != 0) owners.insert(uid);
  }
  for (const ScratchFolder& folder : folders) owners.insert(folder.owner);
  owners.erase("");
  return DepartedPods(owners, snapshot, source_);
}

absl::Status DiskSweeper::Measure(const std::string& path, const ScratchArea& area,
                                  const std::vector<ScratchFolder>& folders, Clock::time_point now,
                                  const std::stop_token& stop) {
  BERTH_ASSIGN_OR_RETURN(const Space before, ReadSpace(path));
  // The figures may be old only while no folder has come or gone, or a pod would be evicted for
  // space that has been freed.
  std::vector<std::string> names;
  names.reserve(folders.size());
  for (const ScratchFolder& folder : folders) names.push_back(folder.name + folder.owner);
  const bool unchanged = before == walked_space_ && now < walked_at_ + kWalkAnyway;
  if (usage_ && names == walked_folders_ && (unchanged || Clock::now() < rest_until_)) {
    return absl::OkStatus();
  }
  walked_at_ = now;
  walked_space_ = before;
  walked_folders_ = std::move(names);

  const Clock::time_point start = Clock::now();
  ScratchUsage usage;
  for (const ScratchFolder& folder : folders) {
    const TreeSize size = area.Measure(folder, stop);
    TreeSize& sum = usage.by_owner[folder.owner.empty() ? folder.name : folder.owner];
    sum.bytes += size.bytes;
    sum.inodes += size.inodes;
    sum.too_deep |= size.too_deep;
  }
  BERTH_ASSIGN_OR_RETURN(usage.space, ReadSpace(path));
  const Space& space = usage.space;
  if (space.free > 0) root_reserve_ = Excess(space.free_to_root, space.free);
  usage.reserve_used =
      Excess(root_reserve_.value_or(kUsualRootReserve.Times(space.size)), space.free_to_root);
  usage_ = std::make_shared<const ScratchUsage>(std::move(usage));
  // Measuring millions of files must not itself become the load.
  const Clock::duration took = Clock::now() - start;
  if (took >= std::chrono::seconds(1)) {
    rest_until_ = Clock::now() + std::min<Clock::duration>(took * 4, std::chrono::minutes(1));
  }
  return absl::OkStatus();
}

std::set<std::string> DiskSweeper::Sweep(const HostPaths& host, const HostDisk& disk,
                                         Clock::time_point now, const std::stop_token& stop) {
  const ScratchArea area(host, disk.settings.path);
  std::vector<ScratchFolder> folders = area.List();
  // The snapshot is taken after the list, so that it knows the pod of each folder.
  const Snapshot snapshot = state_.Get();
  NameOwners(snapshot, area, folders);
  const std::set<std::string> abandoned = Abandoned(folders, now);
  std::set<std::string> departed = Departed(disk.id, folders, snapshot);
  const auto is_leaving = [&](const ScratchFolder& folder) {
    return departed.contains(folder.owner) || abandoned.contains(folder.name);
  };

  if (!disk.detached &&
      (snapshot.write_errors.contains(disk.id) || std::ranges::any_of(folders, is_leaving))) {
    const Clock::time_point start = Clock::now();
    Probe(disk.id, area);
    // After a long freeze the evidence is old: a static pod can have come back with the same UID.
    if (Clock::now() - start >= kDiskHangsAfter) return {};
  }

  absl::Status status;
  std::erase_if(folders, [&](const ScratchFolder& folder) {
    if (!is_leaving(folder)) return false;
    const absl::Status removed = area.Remove(folder, stop);
    if (removed.ok())
      LogInfo("removed scratch folder {} under {}", folder.name, disk.settings.path);
    status.Update(Within("cannot remove a scratch folder", removed));
    return removed.ok();
  });
  for (const ScratchFolder& left : folders) departed.erase(left.owner);

  if (folders.empty() || !disk.missing.empty() ||
      !Measure(host.At(disk.settings.path), area, folders, now, stop).ok()) {
    usage_.reset();
  }
  if (stop.stop_requested()) return {};
  log_.Report(status);
  state_.SetScratchUsage(disk.id, usage_);
  return departed;
}

}  // namespace berth::plugin
