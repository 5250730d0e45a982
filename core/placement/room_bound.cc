#include "core/placement/room_bound.h"

namespace berth {

RoomBound::Need::Need(const Demand& demand) {
  const auto need = [&](Measure measure, Resource resource, Amount pools) {
    amounts_[measure] = static_cast<float>(Share(demand.requests[resource], pools));
  };
  need(kNodeCpu, kCpu, 1);
  need(kNodeMemory, kMemory, 1);
  const Amount numa_count = std::ssize(demand.slots[Scope::kNuma]);
  if (numa_count > 0 && !demand.numa_preferred && !demand.FollowsDevices()) {
    amounts_[kNumaCount] = static_cast<float>(numa_count);
    need(kNumaCpu, kCpu, numa_count);
    need(kNumaMemory, kMemory, numa_count);
  }
  need(kSpace, kDiskSpace, demand.DisksSharing(kDiskSpace));
  // A volume that is yet to be provisioned is charged to no disk.
  if (demand.claims.empty()) {
    need(kBandwidth, kDiskBandwidth, demand.DisksSharing(kDiskBandwidth));
    need(kIops, kDiskIops, demand.DisksSharing(kDiskIops));
  }
}

RoomBound::Need::Need(const Demand& demand, const Policy& policy) : Need(demand) {
  load_ = demand.priority < policy.critical_priority;
}

RoomBound::RoomBound(const Node& node)
    : rooms_{RoomOf(node, {.load = false}), RoomOf(node, {.load = node.load_refuses()})} {}

RoomBound::Measures RoomBound::RoomOf(const Node& node, Basis basis) {
  Measures room{};
  const auto raise = [&](Measure measure, Pool pool, Resource resource, Amount if_absent = 0) {
    const Account* account = FindResource(pool, resource);
    const Amount amount = account != nullptr ? account->Room(basis) : if_absent;
    room[measure] = std::max(room[measure], static_cast<float>(amount));
  };
  raise(kNodeCpu, node.whole(), kCpu, kUnlimited);
  raise(kNodeMemory, node.whole(), kMemory, kUnlimited);
  room[kNumaCount] = static_cast<float>(node.pool_count(Scope::kNuma));
  for (int index = 0; index < node.pool_count(Scope::kNuma); ++index) {
    const Pool pool = node.pool({Scope::kNuma, index});
    raise(kNumaCpu, pool, kCpu);
    raise(kNumaMemory, pool, kMemory);
  }
  // The kubelet does not count a pod's overhead on its NUMA node, nor its memory without the static
  // memory manager.
  if (node.kubelet_aligns()) room[kNumaCpu] = room[kNumaMemory] = static_cast<float>(kUnlimited);
  for (int index = 0; index < node.disk_count(); ++index) {
    const Pool pool = node.pool({Scope::kDisk, index});
    raise(kBandwidth, pool, kDiskBandwidth);
    raise(kIops, pool, kDiskIops);
    raise(kSpace, pool, kDiskSpace);
  }
  return room;
}

}  // namespace berth
