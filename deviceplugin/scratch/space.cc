#include "deviceplugin/scratch/space.h"

namespace berth::plugin {
namespace {

Amount ShareOn(const std::string& disk, const Assignment& assignment) {
  const std::vector<std::string>& disks = assignment.placement.disks;
  if (!assignment.pod || std::count(disks.begin(), disks.end(), disk) == 0) return 0;
  return Share(assignment.pod->demand.requests[kDiskSpace], std::ssize(disks));
}

bool CanBeEvicted(const Assignment* assignment) {
  return assignment != nullptr && assignment->pod && !assignment->gone &&
         !assignment->pod->deleting;
}

}  // namespace

SpaceAccount AccountForSpace(const Snapshot& snapshot) {
  SpaceAccount account;
  // An assignment lasts until the pod's folders have been removed.
  for (const auto& [uid, assignment] : snapshot.assignments) {
    for (const std::string& disk : assignment.placement.disks) {
      if (const Amount share = ShareOn(disk, assignment))
        account.holds[disk][assignment.pod->uid] = share;
    }
  }

  std::map<const Assignment*, Overrun> totals;
  std::vector<Overrun> furthest_over;
  for (const auto& [disk, survey] : snapshot.scratch) {
    SpaceUse& use = account.use[disk] = {.external = Excess(survey.space.size, survey.space.free)};
    Amount leaving = 0;
    Overrun furthest;
    for (const auto& [owner, bytes] : survey.bytes) {
      const auto found = snapshot.assignments.find(owner);
      const Assignment* assignment = found != snapshot.assignments.end() ? &found->second : nullptr;
      const Amount share = assignment != nullptr ? ShareOn(disk, *assignment) : 0;
      use.external = Excess(use.external, bytes);
      use.unreserved += Excess(bytes, share);
      if (!CanBeEvicted(assignment)) {
        if (assignment != nullptr) leaving += bytes;
        continue;
      }
      const kube::Pod& pod = *assignment->pod;
      Overrun& total =
          totals.try_emplace(assignment, Overrun{pod.uid, disk, 0, pod.demand.requests[kDiskSpace]})
              .first->second;
      total.used += bytes;
      if (bytes > share) total.disk = disk;
      if (bytes - share > furthest.used - furthest.requested)
        furthest = {pod.uid, disk, bytes, share, true};
    }
    // No one else need go if what is on its way out will make enough room.
    const HostDisk* host = snapshot.outlook->machine.disks.Find(disk);
    if (host != nullptr && !furthest.uid.empty() && survey.space.free + leaving < host->Floor()) {
      furthest_over.push_back(furthest);
    }
  }

  std::map<std::string, Overrun> by_uid;
  for (const auto& [assignment, total] : totals) {
    if (total.requested > 0 && total.used > total.requested) by_uid.emplace(total.uid, total);
  }
  for (const Overrun& overrun : furthest_over) by_uid.emplace(overrun.uid, overrun);
  for (const auto& [uid, overrun] : by_uid) account.overruns.push_back(overrun);
  return account;
}

}  // namespace berth::plugin
