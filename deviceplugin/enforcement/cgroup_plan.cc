#include "deviceplugin/enforcement/cgroup_plan.h"

#include "core/placement/disk_limits.h"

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

}  // namespace

CgroupPlan PlanCgroups(const MachineSurvey& survey, const Accounting& accounting) {
  CgroupPlan plan;
  for (const PlacedPod& placed : accounting.pods) {
    if (!placed.decided) {
      plan.undecided.insert(placed.pod->kubelet_uid);
      continue;
    }
    PodCgroupSpec& spec = plan.pods[placed.pod->kubelet_uid] = {
        .pod = placed.pod, .enforced = survey.report.mode == Mode::kEnforce};
    if (spec.enforced) spec.limits = LimitsOf(survey, accounting.node, placed);
    if (survey.Pins()) spec.pin = PinOf(survey.machine.topology, placed);
    if (!survey.managers_unknown.empty() && !spec.pin.cpus.empty()) {
      spec.pin = {};
      spec.pin_withheld = true;
    }
  }
  return plan;
}

}  // namespace berth::plugin
