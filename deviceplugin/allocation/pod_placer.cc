#include "deviceplugin/allocation/pod_placer.h"

#include "deviceplugin/allocation/exclusive_cpus.h"
#include "deviceplugin/host/sysfs.h"
#include "deviceplugin/state/accounting.h"
#include "support/log.h"

namespace berth::plugin {
namespace {

using Outcome = PlacementDecision::Outcome;

std::vector<PodPtr> OtherPods(const Snapshot& snapshot, const kube::Pod& pod) {
  std::vector<PodPtr> others = snapshot.LivePods();
  std::erase_if(others, [&](const PodPtr& other) { return other->kubelet_uid == pod.kubelet_uid; });
  return others;
}

bool ProposalFits(const Snapshot& snapshot, const kube::Pod& pod) {
  if (!pod.proposal) return false;
  // A pod that came without a proposal and still awaits admission has been promised nothing.
  std::vector<PodPtr> promised = OtherPods(snapshot, pod);
  std::erase_if(promised, [&](const PodPtr& other) {
    return other->demand.NeedsPlacement() && !other->proposal && !other->admitted &&
           snapshot.AssignmentOf(*other) == nullptr;
  });
  const Accounting others = AccountFor(snapshot, promised);
  return Allows(others.node, pod.demand, *pod.proposal, others.volumes);
}

// A pod can edit its annotation berth.dev/numa-count, and outlive a reboot that changes the
// machine.
bool HasOutdatedPin(const kube::Pod& pod, const Assignment& assignment, const Report& report) {
  const std::vector<int>& pinned = assignment.placement.numa_nodes;
  if (pod.demand.FollowsDevices()) return false;
  if (!assignment.placement.possible.empty()) return pod.demand.PinsWithoutSlot();
  if (!pod.demand.PinsWithoutSlot() || pinned.empty() || report.numa_nodes.empty()) return false;
  return pinned.size() !=
             std::min(pod.demand.slots[Scope::kNuma].size(), report.numa_nodes.size()) ||
         std::ranges::any_of(pinned, [&](int id) { return report.NumaIndex(id) < 0; });
}

// Returns nothing unless the pod has berth.dev/near, and the kubelet has listed its devices.
std::optional<std::vector<int>> DeviceNumaNodes(const Snapshot& snapshot, const kube::Pod& pod) {
  const auto held = snapshot.held->find(pod.kubelet_uid);
  if (!pod.demand.FollowsDevices() || held == snapshot.held->end() ||
      !snapshot.survey->report.numa_refusal.empty()) {
    return std::nullopt;
  }
  return NumaNodesOfDevices(held->second, pod.demand.near, snapshot.survey->machine.topology);
}

// If assignments.json was lost, only a running pod's cpuset still says which cores it had.
IdSet CpusHeldBy(const Snapshot& snapshot, const kube::Pod& pod,
                 const std::vector<int>& numa_nodes) {
  const Assignment* assignment = snapshot.AssignmentOf(pod);
  if (assignment != nullptr && assignment->cores_decided) return assignment->exclusive_cpus;
  const Machine& machine = snapshot.survey->machine;
  if (!pod.demand.exclusive || pod.phase != kube::Pod::Phase::kRunning || !machine.cgroups.ok())
    return {};
  const std::optional<std::string> group = machine.cgroups->OfPod(pod.kubelet_uid);
  if (!group) return {};
  IdSet cpus = ParseFile(machine.cgroups->Folder("cpuset", *group) + "/cpuset.cpus", ParseIdList)
                   .value_or(IdSet());
  // A pod that had no cores has its NUMA nodes' shared CPUs, which no pod could have in full.
  if (std::ssize(cpus) != ExclusiveCpusWanted(machine.topology, pod.demand, numa_nodes) ||
      ChooseExclusiveCpus(snapshot, pod, numa_nodes, cpus, /*has_room=*/false) != cpus) {
    return {};
  }
  return cpus;
}

// Outside load counts if the snapshot's survey has it.
bool HasRoomForCores(const Snapshot& snapshot, const kube::Pod& pod,
                     const std::vector<int>& numa_nodes) {
  return CanGiveCores(AccountFor(snapshot, OtherPods(snapshot, pod)).node, pod.demand, numa_nodes,
                      snapshot.survey->policy);
}

PlacementDecision DecidePools(const Snapshot& snapshot, const kube::Pod& pod) {
  const std::optional<std::vector<int>> beside = DeviceNumaNodes(snapshot, pod);
  if (!beside && ProposalFits(snapshot, pod)) return {*pod.proposal, Outcome::kFollowed};
  const Accounting others = AccountFor(snapshot, OtherPods(snapshot, pod));
  const Policy& policy = snapshot.survey->policy;
  Settled settled = beside ? SettleOn(others.node, pod.demand, *beside, policy, others.volumes)
                           : Settle(others.node, pod.demand, policy, others.volumes);
  return {std::move(settled.placement),
          settled.overbooked ? Outcome::kOverbooked : Outcome::kPlaced};
}

void AddExclusiveCpus(const Snapshot& snapshot, const kube::Pod& pod, PlacementDecision& decision) {
  const std::vector<int>& numa_nodes = decision.placement.numa_nodes;
  if (!pod.demand.exclusive) return;
  decision.exclusive_cpus = ChooseExclusiveCpus(
      snapshot, pod, numa_nodes, CpusHeldBy(snapshot, pod, numa_nodes),
      decision.outcome != Outcome::kOverbooked || HasRoomForCores(snapshot, pod, numa_nodes));
}

const char* OutcomeLabel(Outcome outcome) {
  if (outcome == Outcome::kFollowed) return "followed";
  return outcome == Outcome::kPlaced ? "placed" : "overbooked";
}

std::string WhyUnpinned(const Snapshot& snapshot, const kube::Pod& pod) {
  if (const std::string& refusal = snapshot.survey->report.numa_refusal; !refusal.empty())
    return refusal;
  const std::optional<std::vector<int>> beside = DeviceNumaNodes(snapshot, pod);
  if (!beside) return "no NUMA node has room";
  return (beside->empty() ? "the kubelet does not know the NUMA node of its "
                          : "there is no room beside its ") +
         std::string(pod.demand.near.name());
}

std::vector<kube::Event> DecisionEvents(const Snapshot& snapshot, const kube::Pod& pod,
                                        const PlacementDecision& decision) {
  std::vector<kube::Event> events;
  if (decision.outcome == Outcome::kOverbooked) {
    events.push_back(PodWarning(
        pod, "Overbooked",
        "no NUMA node or disk had room for the pod; it was put where least is lacking: " +
            kube::EncodePlacement(decision.placement)));
  }
  if (decision.outcome != Outcome::kFollowed &&
      RunsUnpinned(AccountFor(snapshot, {}).node, pod.demand, decision.placement)) {
    events.push_back(
        PodWarning(pod, "RunsUnpinned", "the pod runs unpinned: " + WhyUnpinned(snapshot, pod)));
  }
  return events;
}

}  // namespace

PlacementDecision DecidePlacement(const Snapshot& snapshot, const kube::Pod& pod) {
  PlacementDecision decision = DecidePools(snapshot, pod);
  AddExclusiveCpus(snapshot, pod, decision);
  return decision;
}

Snapshot PodPlacer::Latest(const Snapshot& snapshot) const {
  Snapshot latest = state_.Get();
  latest.survey = snapshot.survey;
  return latest;
}

void PodPlacer::Assign(const PodPtr& pod) {
  if (state_.assignments().Has(pod->kubelet_uid)) return;
  std::unique_lock lock(mutex_);
  PlacementDecision decision = DecidePlacement(state_.Get(), *pod);
  if (pod->proposal && decision.outcome != Outcome::kFollowed) {
    // The extender may have seen a pod go that this node's watch still shows.
    lock.unlock();
    const auto fresh = source_.List(std::chrono::seconds(1));
    lock.lock();
    decision = DecidePlacement(fresh.ok() ? state_.Get().WithPods(*fresh) : state_.Get(), *pod);
  }
  state_.assignments().Assign(pod, decision.placement, decision.exclusive_cpus);
  lock.unlock();
  Announce(state_.Get(), *pod, decision);
}

bool PodPlacer::AssignPodsWithoutSlots(const Snapshot& snapshot) {
  std::vector<PodPtr> pods = snapshot.LivePods();
  std::erase_if(pods, [&](const PodPtr& pod) {
    const Assignment* assignment = snapshot.AssignmentOf(*pod);
    if (assignment != nullptr) return !HasOutdatedPin(*pod, *assignment, snapshot.survey->report);
    return !pod->demand.NeedsPools() || pod->demand.NeedsSlots();
  });
  if (pods.empty()) return false;
  std::ranges::stable_sort(pods, {},
                           [](const PodPtr& pod) -> const std::string& { return pod->created; });
  for (const PodPtr& pod : pods) {
    std::unique_lock lock(mutex_);
    const PlacementDecision decision = DecidePlacement(Latest(snapshot), *pod);
    state_.assignments().Assign(pod, decision.placement, decision.exclusive_cpus);
    lock.unlock();
    // The pod may have been deleted since the snapshot, when there was no assignment to tell.
    if (!state_.Get().pods->contains(pod->kubelet_uid))
      state_.assignments().PodDeleted(pod->kubelet_uid);
    Announce(snapshot, *pod, decision);
  }
  return true;
}

bool PodPlacer::FollowDevices(const Snapshot& snapshot, const PodPtr& pod) {
  const Placement& before = snapshot.AssignmentOf(*pod)->placement;
  const std::optional<std::vector<int>> beside = DeviceNumaNodes(snapshot, *pod);
  if (!beside) return false;
  // A pin stays if the kubelet no longer says where the devices are.
  if (before.possible.empty() &&
      (before.numa_nodes.empty() || beside->empty() || before.numa_nodes == *beside)) {
    return false;
  }
  // The pod's disks are final by now.
  PlacementDecision decision{before, Outcome::kPlaced};
  const bool fits =
      FitsNumaNodes(AccountFor(snapshot, OtherPods(snapshot, *pod)).node, pod->demand, *beside);
  decision.placement.possible.clear();
  decision.placement.numa_nodes =
      fits || !pod->demand.numa_preferred ? *beside : std::vector<int>();
  if (!fits && !pod->demand.numa_preferred) decision.outcome = Outcome::kOverbooked;
  AddExclusiveCpus(snapshot, *pod, decision);
  state_.assignments().Assign(pod, decision.placement, decision.exclusive_cpus);
  for (kube::Event& event : DecisionEvents(snapshot, *pod, decision))
    recorder_.record(std::move(event));
  return true;
}

// The survey of the turn that is under way has no load yet, so this goes by the last turn's. For a
// pod that has yet to start, the scheduler has only just counted the load.
bool PodPlacer::LoadLeavesCores(const kube::Pod& pod, const std::vector<int>& numa_nodes) const {
  const Snapshot measured = state_.Get();
  return pod.phase != kube::Pod::Phase::kRunning || !measured.survey ||
         HasRoomForCores(measured, pod, numa_nodes);
}

bool PodPlacer::FollowCpuRequest(const Snapshot& snapshot, const PodPtr& pod) {
  const Assignment& assignment = *snapshot.AssignmentOf(*pod);
  const std::vector<int>& numa_nodes = assignment.placement.numa_nodes;
  const IdSet held = CpusHeldBy(snapshot, *pod, numa_nodes);
  IdSet cpus = ChooseExclusiveCpus(snapshot, *pod, numa_nodes, held, /*has_room=*/false);
  if (std::ssize(cpus) <
          ExclusiveCpusWanted(snapshot.survey->machine.topology, pod->demand, numa_nodes) &&
      HasRoomForCores(snapshot, *pod, numa_nodes) && LoadLeavesCores(*pod, numa_nodes)) {
    cpus = ChooseExclusiveCpus(snapshot, *pod, numa_nodes, held, /*has_room=*/true);
  }
  if (assignment.cores_decided && cpus == assignment.exclusive_cpus) return false;
  state_.assignments().Assign(pod, assignment.placement, cpus);
  if (cpus == held) return true;
  recorder_.record({kube::Event::OnPod(pod->ns, pod->name, pod->uid), kube::Event::Type::kNormal,
                    "ExclusiveCpusChanged",
                    cpus.empty() ? "the pod now shares its CPUs"
                                 : "the pod now has CPUs " + FormatIdList(cpus) + " to itself"});
  return true;
}

bool PodPlacer::ReviewPins(const Snapshot& snapshot) {
  bool changed = false;
  for (const auto& [uid, known] : *snapshot.assignments) {
    if (!known.pod || (!known.pod->demand.FollowsDevices() && !known.pod->demand.exclusive &&
                       known.exclusive_cpus.empty())) {
      continue;
    }
    const std::lock_guard lock(mutex_);
    const Snapshot latest = Latest(snapshot);
    const Assignment* assignment = latest.AssignmentOf(*known.pod);
    if (assignment == nullptr || assignment->gone || latest.uninstalled) continue;
    changed |= FollowDevices(latest, assignment->pod) || FollowCpuRequest(latest, assignment->pod);
  }
  return changed;
}

void PodPlacer::Announce(const Snapshot& snapshot, const kube::Pod& pod,
                         const PlacementDecision& decision) const {
  LogDebug("pod {} is assigned {}", pod.Key(), kube::EncodePlacement(decision.placement));
  recorder_.admissions(OutcomeLabel(decision.outcome));
  for (kube::Event& event : DecisionEvents(snapshot, pod, decision))
    recorder_.record(std::move(event));
}

}  // namespace berth::plugin
