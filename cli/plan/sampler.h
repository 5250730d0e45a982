// Finds a pod's node without trying every node, by the extender's rule: first the nodes that were
// best for the pod before, then others until three times the shortlist's length fit. So the time
// for a pod does not grow with the cluster, and `pack` stays with the nodes that it is filling.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"

namespace berth::cli {

// For one list of nodes. Not thread-safe.
class Sampler {
 public:
  // The extender takes a new sample for each pod. Giving one sample to several pods in a row keeps
  // its nodes in the processor's cache, and fetching them costs more than scoring them.
  explicit Sampler(std::size_t pods_per_sample = 1) : pods_per_sample_(pods_per_sample) {}

  // The position with the highest score of those tried, the lowest of any that tie. `score` gives
  // none where the pod does not fit, and so does this if it fits nowhere. A `shortlist` of 0 tries
  // all `count` positions.
  std::optional<std::size_t> Best(std::size_t count, std::size_t shortlist,
                                  absl::FunctionRef<std::optional<double>(std::size_t)> score);

 private:
  std::size_t pods_per_sample_;
  std::size_t pods_ = 0;
  std::vector<std::size_t> favourites_;
  std::size_t cursor_ = 0;
};

}  // namespace berth::cli
