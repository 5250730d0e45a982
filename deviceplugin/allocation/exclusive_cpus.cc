#include "deviceplugin/allocation/exclusive_cpus.h"

namespace berth::plugin {
namespace {

Amount CoresWanted(const Topology::Numa& numa, const Demand& demand, Amount numa_count) {
  if (!demand.exclusive) return 0;
  return Share(Share(demand.requests[kCpu], numa_count), Amount{1000} * numa.threads_per_core());
}

}  // namespace

Amount ExclusiveCpusWanted(const Topology& topology, const Demand& demand,
                           const std::vector<int>& numa_nodes) {
  Amount cpus = 0;
  for (const int id : numa_nodes) {
    if (const Topology::Numa* numa = topology.Find(id))
      cpus += CoresWanted(*numa, demand, std::ssize(numa_nodes)) * numa->threads_per_core();
  }
  return cpus;
}

IdSet ChooseExclusiveCpus(const Snapshot& snapshot, const kube::Pod& pod,
                          const std::vector<int>& numa_nodes, const IdSet& held, bool has_room) {
  if (!pod.demand.exclusive) return {};
  IdSet taken;
  for (const auto& [uid, cpus] : snapshot.ExclusiveCpus()) {
    if (uid != pod.kubelet_uid) taken.insert(cpus.begin(), cpus.end());
  }
  IdSet kept;
  IdSet wanted;
  bool complete = true;
  for (const int id : numa_nodes) {
    const Topology::Numa* numa = snapshot.survey->machine.topology.Find(id);
    if (numa == nullptr) continue;
    Amount own = 0;
    Amount allowed = numa->cores_on_offer();
    for (const Core& core : numa->cores) {
      const bool is_taken = !Common(core.cpus, taken).empty();
      allowed -= is_taken ? 1 : 0;
      own += !is_taken && Without(core.cpus, held).empty() ? 1 : 0;
    }
    const Amount count = CoresWanted(*numa, pod.demand, std::ssize(numa_nodes));
    const auto choose = [&](Amount cores) {
      return ChooseCores(numa->cores, taken, held,
                         static_cast<int>(std::min(cores, std::max<Amount>(allowed, 0))));
    };
    kept.merge(choose(std::min(own, count)));
    wanted.merge(choose(count));
    complete &= count <= allowed;
  }
  return has_room && complete ? wanted : kept;
}

}  // namespace berth::plugin
