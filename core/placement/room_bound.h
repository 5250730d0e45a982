// A summary of a node's room that rules out most pods that do not fit, in a few nanoseconds and
// without a visit to the node's pools. It never lets a pod in: only Place() and Rate() do that.
#pragma once

#include <array>
#include <limits>

#include "core/model/node.h"

namespace berth {

// A plain value of 64 bytes. It describes the node as it was, so make a new one when the node gains
// room.
class RoomBound {
  enum Measure {
    kNodeCpu,
    kNodeMemory,
    kNumaCount,
    kNumaCpu,  // This and the rest are the most room that any one NUMA node or disk has.
    kNumaMemory,
    kBandwidth,
    kIops,
    kSpace,
    kMeasures
  };
  // Rounding to float never reverses the order of two amounts, so it can only hide a shortfall.
  using Measures = std::array<float, kMeasures>;

 public:
  // What a pod needs, worked out once for a scan of many nodes.
  class Need {
   public:
    // Ignores outside load, and so holds under every policy.
    explicit Need(const Demand& demand);
    // Also rules out the nodes on which outside load leaves this pod too little room.
    Need(const Demand& demand, const Policy& policy);

   private:
    friend class RoomBound;
    Measures amounts_{};
    bool load_ = false;
  };

  // Rules out nothing.
  RoomBound() {
    for (Measures& room : rooms_) room.fill(std::numeric_limits<float>::infinity());
  }
  explicit RoomBound(const Node& node);

  // If this is true, Place() refuses the pod. If it is false, Place() may still refuse it.
  bool RulesOut(const Need& need) const {
    const Measures& room = rooms_[need.load_ ? 1 : 0];
    int short_of = 0;
    for (int at = 0; at < kMeasures; ++at) short_of |= need.amounts_[at] > room[at] ? 1 : 0;
    return short_of != 0;
  }
  bool RulesOut(const Demand& demand) const { return RulesOut(Need(demand)); }

 private:
  static Measures RoomOf(const Node& node, Basis basis);

  std::array<Measures, 2> rooms_;  // Without outside load, and with it.
};

}  // namespace berth
