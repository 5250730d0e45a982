#include "deviceplugin/spare/use_reader.h"

#include <cmath>

#include "deviceplugin/host/numa_memory.h"
#include "deviceplugin/host/sysfs.h"

namespace berth::plugin {
namespace {

// `by_home` is called only on a machine with several NUMA nodes. With one, the kernel may have no
// files for it.
absl::StatusOr<ByPool> MemoryByPool(const Topology& topology, Amount whole,
                                    absl::FunctionRef<absl::StatusOr<ByNumaNode>()> by_home) {
  ByPool memory;
  memory.Add(kWholeNode, whole);
  if (topology.numa.size() == 1) {
    memory.Add(topology.numa[0].id, whole);
    return memory;
  }
  BERTH_ASSIGN_OR_RETURN(const ByNumaNode homes, by_home());
  for (const Topology::Numa& numa : topology.numa)
    memory.Add(numa.id, ShareOfHome(topology, numa, homes));
  return memory;
}

absl::StatusOr<ByPool> HeldOnMachine(const Machine& machine) {
  BERTH_ASSIGN_OR_RETURN(const Amount whole,
                         ParseFile(machine.host.At("/proc/meminfo"), HeldMemory));
  return MemoryByPool(machine.topology, whole, [&]() -> absl::StatusOr<ByNumaNode> {
    ByNumaNode held;
    for (const Topology::Numa& numa : machine.topology.numa) {
      if (HomeOf(machine.topology, numa.id) != numa.id) continue;
      BERTH_ASSIGN_OR_RETURN(held[numa.id],
                             ParseFile(NumaFolder(machine.host, numa.id) + "/meminfo", HeldMemory));
    }
    return held;
  });
}

struct GroupMemory {
  ByPool held;
  Amount cache = 0;

  ByPool WithCache() const {
    ByPool all = held;
    all.Add(kWholeNode, cache);
    return all;
  }
};

absl::StatusOr<GroupMemory> MemoryOfGroup(const Machine& machine, const std::string& group) {
  const Cgroups& cgroups = *machine.cgroups;
  BERTH_ASSIGN_OR_RETURN(const Cgroups::WorkingSet whole, cgroups.MemoryWithCache(group));
  BERTH_ASSIGN_OR_RETURN(ByPool held, MemoryByPool(machine.topology, whole.held, [&] {
                           return cgroups.MemoryByNumaNode(group);
                         }));
  return GroupMemory{std::move(held), whole.active_cache};
}

}  // namespace

absl::StatusOr<MemoryUse> UseReader::ReadMemory(const Scene& scene, Wanted wanted) {
  const Machine& machine = scene.survey.machine;
  BERTH_RETURN_IF_ERROR(machine.cgroups.status());
  BERTH_ASSIGN_OR_RETURN(const ByPool on_machine, HeldOnMachine(machine));
  BERTH_ASSIGN_OR_RETURN(const GroupMemory all, MemoryOfGroup(machine, machine.cgroups->Pods()));
  MemoryUse use{.pods = {all.WithCache()}, .ordinary_cache = all.cache};
  for (const int pool : scene.Pools())
    use.outside.Add(pool, Excess(on_machine[pool], all.held[pool]));
  for (const PlacedPod& placed : scene.accounting.pods) {
    const kube::Pod& pod = *placed.pod;
    if (!pod.demand.spare && !wanted(placed)) continue;
    // It may not have started, or may just have ended.
    const std::optional<std::string> group = machine.cgroups->OfPod(pod.kubelet_uid);
    if (!group) continue;
    const GroupMemory own = MemoryOfGroup(machine, *group).value_or(GroupMemory{});
    use.pods.by_pod[pod.uid] = own.WithCache();
    if (pod.demand.spare) use.ordinary_cache = Excess(use.ordinary_cache, own.cache);
  }
  return use;
}

absl::StatusOr<std::optional<PoolUse>> UseReader::ReadCpu(const Scene& scene, Wanted wanted) {
  const std::optional<CpuTimes> before = std::exchange(last_, std::nullopt);
  BERTH_RETURN_IF_ERROR(scene.survey.machine.cgroups.status());
  const Cgroups& cgroups = *scene.survey.machine.cgroups;
  CpuTimes times{scene.now};
  BERTH_ASSIGN_OR_RETURN(times.all_pods, cgroups.CpuNanoseconds(cgroups.Pods()));
  const auto rate = [&](Amount now, Amount then) -> Amount {
    const std::chrono::duration<double, std::micro> elapsed = times.at - before->at;
    return std::llround(static_cast<double>(Excess(now, then)) / std::max(elapsed.count(), 1.0));
  };

  PoolUse use;
  Amount unattributed = before ? rate(times.all_pods, before->all_pods) : 0;
  for (const PlacedPod& placed : scene.accounting.pods) {
    const kube::Pod& pod = *placed.pod;
    ByPool own = scene.OwnCpus(placed);
    const bool pinned = own[kWholeNode] > 0 || !placed.placement.numa_nodes.empty();
    if (!pod.demand.spare && !pinned && !wanted(placed)) continue;
    const std::optional<std::string> group = cgroups.OfPod(pod.kubelet_uid);
    const Amount time = group ? cgroups.CpuNanoseconds(*group).value_or(0) : 0;
    times.by_pod[pod.uid] = time;
    if (!before) continue;
    // A pod that was not read before has started since, or is new to `wanted`.
    const auto earlier = before->by_pod.find(pod.uid);
    const Amount used =
        std::min(unattributed, rate(time, earlier != before->by_pod.end() ? earlier->second : 0));
    unattributed -= used;
    own.Add(scene.Spread(Excess(used, own[kWholeNode]), kCpu, placed.placement.numa_nodes));
    use.all_pods.Add(own);
    use.by_pod[pod.uid] = std::move(own);
  }
  use.all_pods.Add(scene.Spread(unattributed, kCpu, {}));
  last_ = std::move(times);
  return before ? std::optional(std::move(use)) : std::nullopt;
}

}  // namespace berth::plugin
