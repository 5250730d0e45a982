#include "deviceplugin/allocation/pod_placer.h"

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
  if (!pod.demand.PinsWithoutSlot() || pinned.empty() || report.numa_nodes.empty()) return false;
  return pinned.size() !=
             std::min(pod.demand.slots[Scope::kNuma].size(), report.numa_nodes.size()) ||
         std::ranges::any_of(pinned, [&](int id) { return report.NumaIndex(id) < 0; });
}

const char* OutcomeLabel(Outcome outcome) {
  if (outcome == Outcome::kFollowed) return "followed";
  return outcome == Outcome::kPlaced ? "placed" : "overbooked";
}

std::vector<kube::Event> DecisionEvents(const kube::Pod& pod, const PlacementDecision& decision,
                                        const Report& report) {
  std::vector<kube::Event> events;
  if (decision.outcome == Outcome::kOverbooked) {
    events.push_back(PodWarning(
        pod, "Overbooked",
        "no NUMA node or disk had room for the pod; it was put where least is lacking: " +
            kube::EncodePlacement(decision.placement)));
  }
  if (decision.outcome != Outcome::kFollowed && !pod.demand.slots[Scope::kNuma].empty() &&
      decision.placement.numa_nodes.empty()) {
    const std::string& refusal = report.numa_refusal;
    events.push_back(PodWarning(
        pod, "RunsUnpinned",
        "the pod runs unpinned: " + (refusal.empty() ? "no NUMA node has room" : refusal)));
  }
  return events;
}

}  // namespace

PlacementDecision DecidePlacement(const Snapshot& snapshot, const kube::Pod& pod) {
  if (ProposalFits(snapshot, pod)) return {*pod.proposal, Outcome::kFollowed};
  const Accounting others = AccountFor(snapshot, OtherPods(snapshot, pod));
  Settled settled = Settle(others.node, pod.demand, snapshot.survey->policy, others.volumes);
  return {std::move(settled.placement),
          settled.overbooked ? Outcome::kOverbooked : Outcome::kPlaced};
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
  state_.assignments().Assign(pod, decision.placement);
  lock.unlock();
  Announce(*pod, decision, state_.survey()->report);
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
    Snapshot latest = state_.Get();
    latest.survey = snapshot.survey;
    const PlacementDecision decision = DecidePlacement(latest, *pod);
    state_.assignments().Assign(pod, decision.placement);
    state_.assignments().Repin(pod->kubelet_uid, decision.placement.numa_nodes);
    lock.unlock();
    // The pod may have been deleted since the snapshot, when there was no assignment to tell.
    if (!state_.Get().pods->contains(pod->kubelet_uid))
      state_.assignments().PodDeleted(pod->kubelet_uid);
    Announce(*pod, decision, snapshot.survey->report);
  }
  return true;
}

void PodPlacer::Announce(const kube::Pod& pod, const PlacementDecision& decision,
                         const Report& report) const {
  LogDebug("pod {} is assigned {}", pod.Key(), kube::EncodePlacement(decision.placement));
  recorder_.admissions(OutcomeLabel(decision.outcome));
  for (kube::Event& event : DecisionEvents(pod, decision, report))
    recorder_.record(std::move(event));
}

}  // namespace berth::plugin
