#include "core/placement/waste.h"

namespace berth {

WasteMeter::WasteMeter(const PodMix& mix, const Node& node, const Demand& demand)
    : mix_(mix),
      node_(node),
      requests_{static_cast<float>(demand.requests[kCpu]),
                static_cast<float>(demand.requests[kMemory])} {
  const auto count =
      static_cast<float>(std::max<std::size_t>(demand.slots[Scope::kNuma].size(), 1));
  share_ = {requests_.cpu / count, requests_.memory / count};
  for (int index = 0; index < PinnableNumaNodes(node); ++index) {
    numa_rooms_.push_back(RoomOf(node.pool({Scope::kNuma, index})));
    numa_shares_.push_back(mix.shapes.SharesIn(numa_rooms_.back()));
    shares_.Add(numa_shares_.back());
  }
  const CpuAndMemory whole = RoomOf(node.whole());
  pods_ = mix.shapes.PodsOn(shares_, mix.shapes.PodsIn(whole));
  in_whole_after_ = mix.shapes.PodsIn(whole, requests_);
}

float WasteMeter::AddedWaste(std::span<const int> numa) const {
  const float size = mix_.SizeOf(requests_);
  if (size <= 0) return 0;
  PodShapes::Shares shares = shares_;
  for (const int index : numa) {
    if (index >= std::ssize(numa_rooms_)) continue;
    shares.Remove(numa_shares_[index]);
    shares.Add(mix_.shapes.SharesIn(numa_rooms_[index], share_));
  }
  PerShape lost = mix_.shapes.PodsOn(shares, in_whole_after_);
  for (int at = 0; at < kShapeCount; ++at) lost[at] = pods_[at] - lost[at];
  return Dot(lost, mix_.room_prices) / size - 1;
}

float WasteMeter::Scarcity() const {
  const float size = mix_.SizeOf(CapacityOf(node_.whole()));
  if (size <= 0 || mix_.SizeOf(requests_) <= 0) return 0;
  return Dot(mix_.shapes.PodsOn(node_, CapacityOf), mix_.capacity_prices) / size - 1;
}

}  // namespace berth
