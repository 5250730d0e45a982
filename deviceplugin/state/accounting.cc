#include "deviceplugin/state/accounting.h"

namespace berth::plugin {

namespace {

// Returns the disks behind those of the pod's claims that are bound to a volume on a known disk.
std::vector<std::string> VolumeDisks(const Demand& demand, const Volumes& volumes,
                                     const Report& report) {
  std::vector<std::string> disks;
  for (const std::string& claim : demand.claims) {
    for (const std::string& volume : volumes.CandidatesFor(claim, report).names) {
      const std::string& disk = report.volumes.at(volume);
      if (std::count(disks.begin(), disks.end(), disk) == 0) disks.push_back(disk);
    }
  }
  return disks;
}

// For a pod that does not name its volumes. Earlier releases charged such a pod on the default
// disk, and one that has been running like that stays there: its volume's disk may have no room.
std::vector<std::string> InferredVolumeDisks(const Snapshot& snapshot, const kube::Pod& pod,
                                             const std::vector<std::string>& found) {
  const Assignment* assignment = snapshot.AssignmentOf(pod);
  std::vector<std::string> before;
  if (assignment != nullptr) before = assignment->placement.volume_disks;
  if (before.empty() && pod.proposal) before = pod.proposal->volume_disks;
  if (before.empty() && snapshot.ran_before && snapshot.ran_before->contains(pod.kubelet_uid))
    return {};
  // The watch of volumes may be a moment behind that of pods.
  const bool behind = !pod.admitted || !snapshot.volumes_listed;
  return behind && found.size() < before.size() ? before : found;
}

}  // namespace

Accounting AccountFor(const Snapshot& snapshot, const std::vector<PodPtr>& pods) {
  Volumes volumes;
  for (const auto& [name, local] : snapshot.volumes) volumes.volumes[name] = local.volume;

  const auto report = std::make_shared<Report>(snapshot.survey->report);
  std::vector<BoundPod> bound_pods;
  bound_pods.reserve(pods.size());
  for (const PodPtr& pod : pods) {
    const Demand& demand = pod->demand;
    bound_pods.push_back({pod->uid, &demand, pod->proposal ? &*pod->proposal : nullptr});
    const Assignment* assignment = snapshot.AssignmentOf(*pod);
    if (assignment == nullptr && demand.NeedsPools()) continue;
    Placement placement = assignment != nullptr ? assignment->placement : Placement{};
    if (demand.slots[Scope::kNuma].empty()) placement.numa_nodes.clear();
    if (!demand.FollowsDevices() || !report->numa_refusal.empty()) placement.possible.clear();
    placement.volume_disks = VolumeDisks(demand, volumes, *report);
    if (demand.claims_inferred) {
      placement.volume_disks = InferredVolumeDisks(snapshot, *pod, placement.volume_disks);
    } else if (placement.volume_disks.size() < demand.claims.size()) {
      // The volume's binding may be a moment behind the pod's.
      if (!pod->admitted && (assignment == nullptr || !demand.NeedsSlots())) continue;
    }
    if (const auto held = snapshot.held->find(pod->kubelet_uid); held != snapshot.held->end())
      placement.grants = CountByNumaNode(held->second, snapshot.survey->machine.topology);
    report->placements[pod->uid] = std::move(placement);
  }

  std::vector<Placement> placements;
  Accounting accounting{BuildNode(snapshot.node->facts, report, bound_pods, snapshot.survey->policy,
                                  volumes, &placements),
                        std::move(volumes),
                        {},
                        snapshot.ExclusiveCpus(),
                        snapshot.taken_at};
  accounting.pods.reserve(pods.size());
  for (std::size_t at = 0; at < pods.size(); ++at) {
    const kube::Pod& pod = *pods[at];
    const Assignment* assignment = snapshot.AssignmentOf(pod);
    const bool released =
        assignment != nullptr &&
        (assignment->placement.numa_nodes.empty()
             ? pod.demand.PinsWithoutSlot()
             : pod.demand.slots[Scope::kNuma].empty() && assignment->slots[Scope::kNuma].empty());
    const bool decided = report->placements.contains(pod.uid) && placements[at].possible.empty();
    accounting.pods.push_back({pods[at], std::move(placements[at]), decided, released});
  }
  return accounting;
}

}  // namespace berth::plugin
