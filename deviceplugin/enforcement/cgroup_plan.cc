#include "deviceplugin/enforcement/cgroup_plan.h"

#include <fmt/core.h>

#include "core/placement/disk_limits.h"
#include "deviceplugin/allocation/exclusive_cpus.h"

namespace berth::plugin {
namespace {

Pin PinOf(const Topology& topology, const PlacedPod& placed) {
  Pin pin;
  for (const Topology::Numa& numa : topology.numa) {
    // A pin is lifted by widening it to the whole machine.
    if (!placed.released && std::ranges::count(placed.placement.numa_nodes, numa.id) == 0) continue;
    pin.cpus.insert(numa.cpus.begin(), numa.cpus.end());
    if (placed.pod->demand.bind_memory) {
      pin.memory_nodes.insert(numa.memory_nodes.begin(), numa.memory_nodes.end());
    }
  }
  return pin;
}

// Narrows the pin of `spec` to the pod's own cores, or else to those that are shared.
void ApplyExclusiveCpus(const Topology& topology, const FencePlan& fence, const PlacedPod& placed,
                        PodCgroupSpec& spec) {
  const std::string& uid = placed.pod->kubelet_uid;
  const auto own = fence.owners.find(uid);
  spec.exclusive = own != fence.owners.end();
  spec.pin.cpus = spec.exclusive ? own->second : fence.Allowed(uid, spec.pin.cpus, spec.pin.cpus);
  const Amount wanted =
      ExclusiveCpusWanted(topology, placed.pod->demand, placed.placement.numa_nodes);
  const Amount held = spec.exclusive ? std::ssize(own->second) : 0;
  if (held >= wanted) return;
  spec.too_few_cores = fmt::format(
      "the pod has {} CPU(s) to itself and its request calls for {}, which would leave its NUMA "
      "node too few shared CPUs; it gets them when there is room",
      held, wanted);
}

// Any ordinary request of a spare pod is the overhead of its RuntimeClass.
SpareCaps CapsOf(const kube::Pod& pod) {
  const Demand& demand = pod.demand;
  const auto cap = [&](Resource resource) {
    const Amount request = demand.requests[SpareOf(resource)];
    return request == 0 ? 0 : SaturatingAdd(request, demand.requests[resource]);
  };
  // A process needs CPU to give its memory back.
  const bool being_killed = pod.deleting && pod.grace_period <= Reclaim::kGraceForMemory;
  return {being_killed ? 0 : cap(kCpu), cap(kMemory)};
}

FencePlan PlanFence(const MachineSurvey& survey, const Accounting& accounting) {
  FencePlan fence{.cpus = survey.machine.topology.cpus,
                  .on_hold = !survey.managers_unknown.empty(),
                  .decided_at = accounting.taken_at};
  if (survey.Pins()) fence.owners = accounting.exclusive;
  for (const PlacedPod& placed : accounting.pods) {
    const kube::Pod& pod = *placed.pod;
    if (!placed.decided || !placed.placement.numa_nodes.empty())
      fence.pinned.insert(pod.kubelet_uid);
    fence.any_undecided |= !placed.decided;
    // If assignments.json was lost, its cores are not known until it has been adopted.
    fence.on_hold |=
        !placed.decided && pod.demand.exclusive && pod.phase == kube::Pod::Phase::kRunning;
  }
  return fence;
}

std::vector<DeviceLimit> LimitsOf(const MachineSurvey& survey, const Node& node,
                                  const PlacedPod& placed) {
  std::vector<DeviceLimit> limits;
  for (const DiskLimit& limit : DiskLimits(node, placed.pod->demand, placed.placement)) {
    const HostDisk* disk = survey.machine.disks.Find(limit.disk);
    // A pod goes on using a disk that was unmounted or taken out of the configuration, so only one
    // whose drive is gone needs no limit.
    if (disk == nullptr || disk->pulled) continue;
    for (const std::string& device : disk->entries) {
      // With diskLimits off, limits that were written earlier are lifted.
      limits.push_back(survey.profile.disk_limits
                           ? DeviceLimit{device, limit.bytes_per_second, limit.iops}
                           : DeviceLimit{device});
    }
  }
  return limits;
}

std::string WhyUnlimited(const MachineSurvey& survey, const Accounting& accounting,
                         const PlacedPod& placed) {
  const Demand& demand = placed.pod->demand;
  const std::vector<DiskLimit> limits = DiskLimits(accounting.node, demand, placed.placement);
  for (const DiskLimit& limit : limits) {
    const HostDisk* disk = survey.machine.disks.Find(limit.disk);
    if (disk != nullptr && !disk->block) return disk->settings.path + " is on no block device";
  }
  if (!demand.HasDiskRate() || demand.claims.empty()) return {};
  for (const auto& [name, volume] : accounting.volumes.volumes) {
    if (volume.released || std::ranges::count(demand.claims, volume.claim) == 0) continue;
    const auto disk = survey.report.volumes.find(name);
    if (disk == survey.report.volumes.end()) {
      return fmt::format(
          "Berth cannot tell which disk volume {} is on; list its disk, or its class under "
          "storageClasses, in the node's profile",
          name);
    }
    if (std::ranges::count(limits, disk->second, &DiskLimit::disk) == 0) {
      return fmt::format(
          "the pod was started without regard to its volume {}; create the pod again", name);
    }
  }
  return {};
}

}  // namespace

CgroupPlan PlanCgroups(const MachineSurvey& survey, const Accounting& accounting) {
  CgroupPlan plan{.fence = PlanFence(survey, accounting)};
  for (const PlacedPod& placed : accounting.pods) {
    if (!placed.decided) {
      plan.undecided.insert(placed.pod->kubelet_uid);
      continue;
    }
    PodCgroupSpec& spec = plan.pods[placed.pod->kubelet_uid] = {
        .pod = placed.pod, .enforced = survey.report.mode == Mode::kEnforce};
    if (spec.enforced) spec.limits = LimitsOf(survey, accounting.node, placed);
    if (spec.enforced && survey.profile.disk_limits)
      spec.unlimited = WhyUnlimited(survey, accounting, placed);
    if (spec.enforced && placed.pod->demand.spare) spec.caps = CapsOf(*placed.pod);
    if (survey.Pins()) {
      spec.pin = PinOf(survey.machine.topology, placed);
      ApplyExclusiveCpus(survey.machine.topology, plan.fence, placed, spec);
    }
    if (!survey.managers_unknown.empty() && !spec.pin.cpus.empty()) {
      spec.pin = {};
      spec.pin_withheld = true;
    }
  }
  return plan;
}

}  // namespace berth::plugin
