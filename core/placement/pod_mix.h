// Learns the shapes of the pods that a cluster runs, so that scoring can tell which room is of use
// to them.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <span>

#include "core/model/node.h"

namespace berth {

// A few shapes that stand for all the pods of a cluster. Each array has one entry for each shape,
// so that a loop over the shapes becomes a few vector instructions.
struct PodMix {
  static constexpr int kShapes = 16;
  using PerShape = std::array<float, kShapes>;

  // The reciprocals of the shape's millicores and bytes.
  PerShape per_cpu{};
  PerShape per_memory{};
  PerShape numa_count{};  // 0 for a shape that is not pinned.
  // What the room for one pod of this shape is worth. It is 0 for an entry that is not in use.
  PerShape price{};
};

// Counts the bound pods of a cluster by their rounded size. Its memory does not grow with the
// number of pods. It is not thread-safe.
class PodMixLearner {
 public:
  void AddPod(const Demand& demand) { Count(demand, 1); }
  // Undoes an AddPod() with an equal demand.
  void RemovePod(const Demand& demand) { Count(demand, -1); }

  // `nodes` is an even sample of the cluster's nodes, with their pods charged. Returns null if
  // there is nothing to learn from.
  std::shared_ptr<const PodMix> Learn(std::span<const Node* const> nodes) const;

 private:
  struct Bucket {
    Amount pods = 0;
    Amount cpu = 0;
    Amount memory = 0;
  };
  void Count(const Demand& demand, int pods);

  std::map<std::array<int, 3>, Bucket> buckets_;
};

}  // namespace berth
