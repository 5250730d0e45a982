#include "deviceplugin/loop/plan_events.h"

#include <fmt/core.h>

#include "core/text.h"
#include "core/units/quantity.h"
#include "deviceplugin/state/recorder.h"

namespace berth::plugin {
namespace {

using Events = std::vector<kube::Event>;

void AddDiskEvents(const Snapshot& snapshot, const Report& before, Events& events) {
  for (const Disk& disk : snapshot.survey->report.disks) {
    const int index = before.DiskIndex(disk.id);
    if (disk.healthy == (index < 0 || before.disks[index].healthy)) continue;
    const std::string subject = fmt::format("disk {} at {}", disk.id, disk.path);
    const std::string& node = snapshot.node->name;
    events.push_back(disk.healthy
                         ? kube::Event{kube::Event::OnNode(node), kube::Event::Type::kNormal,
                                       "DiskRecovered", subject + " takes pods again"}
                         : NodeWarning(node, "DiskUnhealthy",
                                       subject + " takes no new pods: it is " + disk.reason));
  }
}

// `warned` says that the extender has bound the pod just now, and has raised its warnings.
void AddNewPodEvents(const kube::Pod& pod, const Policy& policy, bool warned, Events& events) {
  if (const std::optional<Refusal> refusal = CheckDemand(pod.demand, policy)) {
    events.push_back(PodWarning(pod, "InvalidRequest", Describe(*refusal, pod.demand)));
  }
  if (!pod.colliding_mount.empty()) {
    events.push_back(PodWarning(pod, "ScratchMountCollision", kube::DescribeCollision(pod)));
  }
  if (warned) return;
  for (const kube::Pod::Warning& warning : pod.warnings) {
    events.push_back(PodWarning(pod, warning.reason, warning.message));
  }
}

void AddResizeEvents(const Node& node, const PlacedPod& placed, const kube::Pod& before,
                     Events& events) {
  const kube::Pod& pod = *placed.pod;
  node.ForEachCharge(pod.demand, placed.placement, [&](PoolRef ref, Resource resource, Amount) {
    const Account* account = FindResource(node.pool(ref), resource);
    if (ref.scope != Scope::kNuma || account == nullptr || !node.can_pin() ||
        pod.demand.requests[resource] <= before.demand.requests[resource]) {
      return;
    }
    const Amount room = account->Room({.load = false, .bound_memory = pod.demand.bind_memory});
    if (room >= 0) return;
    events.push_back(PodWarning(
        pod, "OutgrewNumaNode",
        fmt::format("after its resize the pod overbooks NUMA node {} by {} {}; it stays pinned "
                    "there until it is made again",
                    node.report().numa_nodes[ref.index].id, FormatQuantity(-room, resource),
                    resource.name())));
  });
}

// The first of the report's shortfalls that is in an account where the pod has reserved something.
const Shortfall* ShortfallOf(const PlacedPod& placed, const Node& node, const Report& report) {
  const auto found = std::ranges::find_if(report.shortfalls, [&](const Shortfall& shortfall) {
    return node.Suffers(placed.pod->demand, placed.placement, shortfall);
  });
  return found == report.shortfalls.end() ? nullptr : &*found;
}

void AddReservationEvents(const Observation& observed, const PlacedPod& placed,
                          const NodePlan& before, Events& events) {
  const kube::Pod& pod = *placed.pod;
  if (!placed.decided || pod.deleting) return;
  const Report& report = observed.snapshot.survey->report;
  const Shortfall* shortfall = ShortfallOf(placed, observed.accounting->node, report);
  const bool was_broken = before.cgroups.pods.contains(pod.kubelet_uid) &&
                          ShortfallOf(placed, observed.accounting->node, before.report) != nullptr;
  if (shortfall != nullptr && !was_broken) {
    events.push_back(
        PodWarning(pod, "ReservationBroken",
                   "the pod may get less than it reserved: " + Describe(*shortfall, report)));
  } else if (shortfall == nullptr && was_broken) {
    events.push_back(PodWarning(pod, "ReservationRestored",
                                "there is enough again for all that the pod reserved"));
    events.back().type = kube::Event::Type::kNormal;
  }
}

// A volume of a class that no profile lists can turn up on a disk that the extender did not check.
void AddSurpriseVolumeEvent(const Node& node, const PlacedPod& placed, const Report& before,
                            Events& events) {
  const kube::Pod& pod = *placed.pod;
  const std::vector<std::string>& disks = placed.placement.volume_disks;
  const auto known = before.placements.find(pod.uid);
  if (!pod.demand.claims_inferred || !pod.proposal || pod.proposal->volume_disks == disks ||
      (known != before.placements.end() && known->second.volume_disks == disks)) {
    return;
  }
  node.ForEachCharge(pod.demand, placed.placement, [&](PoolRef pool, Resource resource, Amount) {
    const Account* account = FindResource(node.pool(pool), resource);
    if (pool.scope != Scope::kDisk || !resource.IsDiskRate() || account == nullptr ||
        account->Room({.load = false}) >= 0)
      return;
    events.push_back(PodWarning(
        pod, "Overbooked",
        fmt::format("the pod's volume was made on {}, which has too little {} left; list its class "
                    "in that disk's storageClasses",
                    node.report().disks[pool.index].path, resource.name())));
  });
}

// Until a pod runs, its volume may still be on its way to the node.
void AddUnlimitedEvent(const kube::Pod& pod, const CgroupPlan& now, const CgroupPlan& before,
                       Events& events) {
  const auto why_in = [&](const CgroupPlan& plan) -> std::string_view {
    const auto found = plan.pods.find(pod.kubelet_uid);
    if (found == plan.pods.end() || found->second.pod->phase != kube::Pod::Phase::kRunning)
      return {};
    return found->second.unlimited;
  };
  if (const std::string_view why = why_in(now); !why.empty() && why != why_in(before))
    events.push_back(PodWarning(pod, "DiskNotLimited",
                                fmt::format("the pod's I/O may escape its limit: {}", why)));
}

void AddExclusiveEvents(const kube::Pod& pod, const Report& report, const CgroupPlan& cgroups,
                        const NodePlan& before, Events& events) {
  const auto shortage_in = [&](const CgroupPlan& plan) -> std::string_view {
    const auto found = plan.pods.find(pod.kubelet_uid);
    return found == plan.pods.end() ? std::string_view() : found->second.too_few_cores;
  };
  if (const std::string_view why = shortage_in(cgroups);
      !why.empty() && why != shortage_in(before.cgroups))
    events.push_back(PodWarning(pod, "TooFewExclusiveCpus", std::string(why)));
  const auto intrusion_in = [&](const Report& source) -> Amount {
    constexpr Amount kWorthTelling = 100;
    const auto found = source.exclusive.find(pod.uid);
    const Amount load = found == source.exclusive.end() ? 0 : found->second.external;
    return load >= kWorthTelling ? load : 0;
  };
  if (intrusion_in(report) == 0 || intrusion_in(before.report) > 0) return;
  events.push_back(PodWarning(
      pod, "OutsideLoadOnExclusiveCpus",
      fmt::format("processes outside Kubernetes use {} cpu of the pod's exclusive CPUs {}",
                  FormatAmount(intrusion_in(report), Unit::kCores),
                  report.exclusive.at(pod.uid).cpus)));
}

}  // namespace

Events PlanEvents(const Observation& observed, const CgroupPlan& cgroups,
                  const NodePlan* previous) {
  static const NodePlan nothing;
  const NodePlan& before = previous != nullptr ? *previous : nothing;
  Events events;
  AddDiskEvents(observed.snapshot, before.report, events);
  for (const PlacedPod& placed : observed.accounting->pods) {
    const kube::Pod& pod = *placed.pod;
    AddReservationEvents(observed, placed, before, events);
    AddSurpriseVolumeEvent(observed.accounting->node, placed, before.report, events);
    AddUnlimitedEvent(pod, cgroups, before.cgroups, events);
    AddExclusiveEvents(pod, observed.snapshot.survey->report, cgroups, before, events);
    const auto earlier = before.cgroups.pods.find(pod.kubelet_uid);
    if (earlier == before.cgroups.pods.end()) {
      if (before.cgroups.undecided.contains(pod.kubelet_uid)) continue;
      AddNewPodEvents(pod, observed.snapshot.survey->policy, previous != nullptr && pod.proposal,
                      events);
    } else if (earlier->second.pod != placed.pod) {
      AddResizeEvents(observed.accounting->node, placed, *earlier->second.pod, events);
    }
  }
  return events;
}

}  // namespace berth::plugin
