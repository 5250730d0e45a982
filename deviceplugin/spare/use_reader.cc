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

// Whether its cgroup has to be read to tell what is left over among the BestEffort pods.
bool MayBeBestEffort(const kube::Pod& pod) {
  return pod.demand.spare || (pod.demand.requests[kCpu] == 0 && pod.demand.requests[kMemory] == 0);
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
  const std::string parent = machine.cgroups->BestEffortPods();
  const GroupMemory best_effort = MemoryOfGroup(machine, parent).value_or(GroupMemory{});
  GroupMemory of_live_pods;
  for (const PlacedPod& placed : scene.accounting.pods) {
    const kube::Pod& pod = *placed.pod;
    if (!MayBeBestEffort(pod) && !wanted(placed)) continue;
    // It may not have started, or may just have ended.
    const std::optional<std::string> group = machine.cgroups->OfPod(pod.kubelet_uid);
    if (!group) continue;
    const GroupMemory own = MemoryOfGroup(machine, *group).value_or(GroupMemory{});
    use.pods.by_pod[pod.uid] = own.WithCache();
    if (pod.demand.spare) use.ordinary_cache = Excess(use.ordinary_cache, own.cache);
    if (!group->starts_with(parent)) continue;
    of_live_pods.held.Add(own.held);
    of_live_pods.cache += own.cache;
  }
  GroupMemory left_over{.cache = Excess(best_effort.cache, of_live_pods.cache)};
  for (const int pool : scene.Pools())
    left_over.held.Add(pool, Excess(best_effort.held[pool], of_live_pods.held[pool]));
  use.pods.left_over = left_over.WithCache();
  use.ordinary_cache = Excess(use.ordinary_cache, left_over.cache);
  return use;
}

absl::StatusOr<UseReader::CpuTimes> UseReader::ReadCpuTimes(const Scene& scene, Wanted wanted) {
  BERTH_RETURN_IF_ERROR(scene.survey.machine.cgroups.status());
  const Cgroups& cgroups = *scene.survey.machine.cgroups;
  CpuTimes times{scene.now};
  BERTH_ASSIGN_OR_RETURN(times.all_pods, cgroups.CpuNanoseconds(cgroups.Pods()));
  const std::string parent = cgroups.BestEffortPods();
  times.best_effort = cgroups.CpuNanoseconds(parent).value_or(0);
  for (const PlacedPod& placed : scene.accounting.pods) {
    const kube::Pod& pod = *placed.pod;
    const bool pinned =
        scene.OwnCpus(placed)[kWholeNode] > 0 || !placed.placement.numa_nodes.empty();
    if (!MayBeBestEffort(pod) && !pinned && !wanted(placed)) continue;
    const std::optional<std::string> group = cgroups.OfPod(pod.kubelet_uid);
    times.by_pod[pod.uid] = {group ? cgroups.CpuNanoseconds(*group).value_or(0) : 0,
                             group && group->starts_with(parent)};
  }
  return times;
}

absl::StatusOr<std::optional<PoolUse>> UseReader::ReadCpu(const Scene& scene, Wanted wanted) {
  const std::optional<CpuTimes> before = std::exchange(last_, std::nullopt);
  BERTH_ASSIGN_OR_RETURN(last_, ReadCpuTimes(scene, wanted));
  if (!before) return std::nullopt;
  const CpuTimes& times = *last_;
  const auto rate = [&](Amount now, Amount then) -> Amount {
    const std::chrono::duration<double, std::micro> elapsed = times.at - before->at;
    return std::llround(static_cast<double>(Excess(now, then)) / std::max(elapsed.count(), 1.0));
  };

  // A pod that was not read before has started since, or is new to `wanted`. In the second case
  // its counter covers its whole life, so no pod gets more than its part of the tree has used.
  PoolUse use;
  Amount of_best_effort = rate(times.best_effort, before->best_effort);
  Amount of_others = Excess(rate(times.all_pods, before->all_pods), of_best_effort);
  for (const PlacedPod& placed : scene.accounting.pods) {
    const auto read = times.by_pod.find(placed.pod->uid);
    if (read == times.by_pod.end()) continue;
    const auto earlier = before->by_pod.find(placed.pod->uid);
    const Amount then = earlier != before->by_pod.end() ? earlier->second.used : 0;
    Amount& unattributed = read->second.best_effort ? of_best_effort : of_others;
    const Amount used = std::min(unattributed, rate(read->second.used, then));
    unattributed -= used;
    ByPool own = scene.OwnCpus(placed);
    own.Add(scene.Spread(Excess(used, own[kWholeNode]), kCpu, placed.placement.numa_nodes));
    use.all_pods.Add(own);
    use.by_pod[placed.pod->uid] = std::move(own);
  }
  use.left_over = scene.Spread(of_best_effort, kCpu, {});
  use.all_pods.Add(use.left_over);
  use.all_pods.Add(scene.Spread(of_others, kCpu, {}));
  return use;
}

}  // namespace berth::plugin
