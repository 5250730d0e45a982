#include "deviceplugin/scratch/space.h"

namespace berth::plugin {
namespace {

// Evictions must free this share of a disk beyond what is lacking. Otherwise a file outside
// Kubernetes that grows slowly would cost one small pod after another.
constexpr Factor kEvictionMargin{10'000};

// One pod's folder on one disk.
struct FolderUse {
  const Assignment* assignment = nullptr;  // Null if the owner is not known.
  TreeSize used;
  TreeSize share;

  bool CanBeEvicted() const {
    return assignment != nullptr && assignment->pod && !assignment->gone &&
           !assignment->pod->deleting;
  }
};

Amount SpaceShare(const std::string& disk, const Assignment& assignment) {
  const std::vector<std::string>& disks = assignment.placement.disks;
  if (!assignment.pod || std::count(disks.begin(), disks.end(), disk) == 0) return 0;
  return Share(assignment.pod->demand.requests[kDiskSpace], std::ssize(disks));
}

std::vector<FolderUse> FoldersOn(const std::string& disk, const Snapshot& snapshot) {
  const ScratchUsage& usage = *snapshot.scratch.at(disk);
  std::vector<FolderUse> folders;
  for (const auto& [owner, size] : usage.by_owner) {
    FolderUse& folder = folders.emplace_back(FolderUse{.used = size});
    const auto found = snapshot.assignments->find(owner);
    if (found == snapshot.assignments->end()) continue;
    folder.assignment = &found->second;
    const Amount bytes = SpaceShare(disk, found->second);
    folder.share = {bytes, usage.space.InodesFor(bytes)};
  }
  return folders;
}

// Returns the pods whose folders together have outgrown their request, by UID.
std::map<std::string, Overrun> OverTheirRequests(
    const std::map<std::string, std::vector<FolderUse>>& disks) {
  std::map<std::string, Overrun> totals;
  for (const auto& [disk, folders] : disks) {
    for (const FolderUse& folder : folders) {
      if (!folder.CanBeEvicted()) continue;
      const kube::Pod& pod = *folder.assignment->pod;
      Overrun& total =
          totals.try_emplace(pod.uid, Overrun{pod.uid, disk, 0, pod.demand.requests[kDiskSpace]})
              .first->second;
      total.used += folder.used.bytes;
      if (folder.used.bytes > folder.share.bytes) total.disk = disk;
    }
  }
  std::erase_if(totals, [](const auto& entry) {
    return entry.second.requested == 0 || entry.second.used <= entry.second.requested;
  });
  return totals;
}

// A disk's supply of either bytes or inodes.
struct Stock {
  Amount TreeSize::*measure;
  Amount total;
  Amount free;  // Negative while root's reserve is in use.
  Amount floor;
};

// Returns the folder whose pod must go next to lift `stock` above its floor. Returns null if none
// need go, or if evictions cannot do it. The pods in `evicted` are on their way out already.
const FolderUse* ChooseVictim(const std::vector<FolderUse>& folders, const Stock& stock,
                              const std::map<std::string, Overrun>& evicted) {
  // A folder that cannot be measured whole is taken to hold all that no other folder explains.
  Amount unexplained = stock.total - stock.free;
  for (const FolderUse& folder : folders)
    unexplained = Excess(unexplained, folder.used.*stock.measure);
  const auto held = [&](const FolderUse* folder) {
    return folder->used.*stock.measure + (folder->used.too_deep ? unexplained : 0);
  };
  const auto excess = [&](const FolderUse* folder) {
    return held(folder) - folder->share.*stock.measure;
  };

  Amount free_soon = stock.free;
  std::vector<const FolderUse*> candidates;
  for (const FolderUse& folder : folders) {
    if (folder.assignment == nullptr) continue;
    if (!folder.CanBeEvicted() || evicted.contains(folder.assignment->pod->uid)) {
      free_soon += held(&folder);
    } else if (excess(&folder) > 0) {
      candidates.push_back(&folder);
    }
  }
  if (free_soon > stock.floor) return nullptr;

  // Take the candidates that are furthest over their shares, until they hold enough.
  std::ranges::stable_sort(candidates, std::greater<>(), excess);
  Amount surplus = free_soon - stock.floor - kEvictionMargin.Times(stock.total);
  std::size_t taken = 0;
  while (surplus < 0 && taken < candidates.size()) surplus += held(candidates[taken++]);
  if (surplus < 0) return nullptr;
  // Then spare each of them that the others can do without. The first that remains goes now.
  const FolderUse* victim = nullptr;
  while (taken-- > 0) {
    if (held(candidates[taken]) <= surplus) {
      surplus -= held(candidates[taken]);
    } else {
      victim = candidates[taken];
    }
  }
  return victim;
}

void AddVictims(const HostDisk& disk, const ScratchUsage& usage,
                const std::vector<FolderUse>& folders, std::map<std::string, Overrun>& evicted) {
  const Space& space = usage.space;
  std::vector<Stock> stocks = {
      {&TreeSize::bytes, space.size, space.free - usage.reserve_used, disk.Floor()}};
  // XFS makes inodes from free space, so a disk that is out of space seems to be out of them too.
  if (space.inodes > 0 && space.free > disk.Floor()) {
    stocks.push_back({&TreeSize::inodes, space.inodes, space.free_inodes, space.InodeFloor()});
  }
  for (const Stock& stock : stocks) {
    const FolderUse* victim = ChooseVictim(folders, stock, evicted);
    if (victim == nullptr) continue;
    const std::string& uid = victim->assignment->pod->uid;
    evicted[uid] = {.uid = uid,
                    .disk = disk.id,
                    .used = victim->used.bytes,
                    .requested = victim->share.bytes,
                    .below_floor = true,
                    .inodes = stock.measure == &TreeSize::inodes ? victim->used.inodes : 0};
  }
}

}  // namespace

SpaceAccount AccountForSpace(const Snapshot& snapshot) {
  SpaceAccount account;
  // An assignment lasts until the pod's folders have been removed, and so does its hold.
  for (const auto& [uid, assignment] : *snapshot.assignments) {
    for (const std::string& disk : assignment.placement.disks) {
      if (const Amount share = SpaceShare(disk, assignment)) {
        account.holds[disk][assignment.pod->uid] = share;
      }
    }
  }

  std::map<std::string, std::vector<FolderUse>> disks;
  for (const auto& [disk, usage] : snapshot.scratch) {
    SpaceUse& use = account.use[disk] = {.external = Excess(usage->space.size, usage->space.free)};
    for (const FolderUse& folder : disks[disk] = FoldersOn(disk, snapshot)) {
      use.external = Excess(use.external, folder.used.bytes);
      const Amount excess = Excess(folder.used.bytes, folder.share.bytes);
      if (excess == 0) continue;
      const kube::Pod* pod = folder.assignment != nullptr ? folder.assignment->pod.get() : nullptr;
      if (pod != nullptr && pod->demand.spare) {
        use.spare_excess[pod->uid] = excess;
        continue;
      }
      use.unreserved += excess;
      if (pod != nullptr) use.excess[pod->uid] = excess;
    }
  }

  std::map<std::string, Overrun> evicted = OverTheirRequests(disks);
  for (const auto& [id, folders] : disks) {
    if (const HostDisk* disk = snapshot.survey->machine.disks.Find(id)) {
      AddVictims(*disk, *snapshot.scratch.at(id), folders, evicted);
    }
  }
  for (const auto& [uid, overrun] : evicted) account.overruns.push_back(overrun);
  return account;
}

}  // namespace berth::plugin
