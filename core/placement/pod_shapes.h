// Counts how many pods of each of a few shapes would fit in a node's room. The counts are estimates
// for scoring: they look only at CPU and memory, and never decide whether a pod fits.
#pragma once

#include <array>

#include "core/model/node.h"

namespace berth {

inline constexpr int kShapeCount = 24;
// One value for each shape. A loop over these becomes a few vector instructions.
using PerShape = std::array<float, kShapeCount>;

float Dot(const PerShape& a, const PerShape& b);

// An amount of CPU and one of memory, in millicores and bytes.
struct CpuAndMemory {
  float cpu = 0;
  float memory = 0;
  bool operator==(const CpuAndMemory&) const = default;
};

// What a further pod could request of the pool.
CpuAndMemory RoomOf(Pool pool);
// What pods could request of the pool if it had no pods and no outside load.
CpuAndMemory CapacityOf(Pool pool);

// How many NUMA nodes of `node` a pod could be pinned to.
inline int PinnableNumaNodes(const Node& node) {
  return node.can_pin() && !node.observing() ? node.pool_count(Scope::kNuma) : 0;
}

// A fixed number of pod shapes. No pod fits anywhere of a shape that has not been set.
//
// A pinned pod puts an equal *share* of its requests on each of its NUMA nodes.
class PodShapes {
 public:
  // `requests` are those of the whole pod, and above 0. `numa_count` is 0 if it is not pinned.
  void Set(int shape, CpuAndMemory requests, int numa_count);

  // How many shares of each shape fit in the room of a NUMA node, and how many pods in the room of
  // a whole node, once `taken` is gone from that room.
  //
  // Where two or more still fit, what is taken costs only its proportion of one. For example, 1 CPU
  // taken from 16 leaves room for 3.75 pods of 4 CPUs, but 1 taken from 8 leaves room for only one.
  // Other pods will change the remainder of a large room before it matters.
  PerShape SharesIn(CpuAndMemory room, CpuAndMemory taken = {}) const;
  PerShape PodsIn(CpuAndMemory room, CpuAndMemory taken = {}) const;

  // The SharesIn() of all the NUMA nodes of a node.
  struct Shares {
    PerShape sum{};
    PerShape numa_nodes{};  // How many of the NUMA nodes hold at least one share.

    void Add(const PerShape& shares);
    void Remove(const PerShape& shares);
  };
  // How many pods of each shape fit on a node, given its shares and the PodsIn() its whole room.
  PerShape PodsOn(const Shares& shares, const PerShape& in_whole) const;
  // The same for `node`, if each of its pools has the room that `room_of` gives.
  PerShape PodsOn(const Node& node, CpuAndMemory (*room_of)(Pool)) const;

 private:
  // The reciprocals of an amount of CPU and of memory.
  struct Divisors {
    PerShape cpu{};
    PerShape memory{};

    PerShape Fit(CpuAndMemory room, CpuAndMemory taken) const;
  };
  Divisors pod_;
  Divisors share_;
  PerShape numa_count_{};
  PerShape pods_per_share_{};
};

}  // namespace berth
