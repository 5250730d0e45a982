// Learns the shapes of the pods that a cluster runs, and how scarce the room for each is, so that
// scoring can tell which room is worth keeping. docs/placement-quality.md explains the method.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/placement/pod_shapes.h"

namespace berth {

// A few shapes that stand for all the pods of a cluster. It is a plain value.
struct PodMix {
  // One figure for CPU and memory together: the mean of their shares of the sampled nodes.
  float SizeOf(CpuAndMemory amounts) const {
    return amounts.cpu * size_per_unit.cpu + amounts.memory * size_per_unit.memory;
  }

  PodShapes shapes;
  CpuAndMemory size_per_unit;
  // What the room for one pod of each shape is worth. A shape's price rises with the share of the
  // cluster that such pods request, and falls with the room that is left for them. Room that every
  // shape can use to the full is worth its SizeOf().
  PerShape room_prices{};
  // The same, as if all nodes were empty.
  PerShape capacity_prices{};
  float requested_share = 0;  // How much of the sampled nodes their pods request, from 0 to 1.
};

// Counts the bound pods of a cluster by their rounded requests. Its memory is bounded, however many
// pods there are. It is not thread-safe.
class PodMixLearner {
 public:
  void AddPod(const Demand& demand) { Count(demand, 1); }
  // Undoes an AddPod() with an equal demand.
  void RemovePod(const Demand& demand) { Count(demand, -1); }

  // How many nodes are enough for Learn().
  static constexpr std::size_t kNodeSample = 200;
  // `nodes` is an even sample of the cluster's nodes, with their pods charged. The result is of use
  // even before the first pod is added. It is null if the nodes have no CPU or no memory.
  std::shared_ptr<const PodMix> Learn(std::span<const Node* const> nodes) const;

 private:
  // The sums over the pods whose requests round to the same values.
  struct Bucket {
    Amount pods = 0;
    Amount millicores = 0;
    Amount kibibytes = 0;
  };
  void Count(const Demand& demand, int pods);

  // Unlike Abseil's maps, this has the same order in every run, and so `plan` has the same answer.
  std::unordered_map<std::uint32_t, Bucket> buckets_;
};

// The positions, among `count` nodes, of a sample for Learn(). It is scattered, so that it does not
// fall in step with a pattern in the list.
std::vector<std::size_t> SampleForLearning(std::size_t count);

}  // namespace berth
