// What the cache answers to the scheduler's filter and preempt verbs. These are plain values.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/placement/refusal.h"

namespace berth::extender {

// The result of filter. Each node is given by its position in the scheduler's list of candidates.
struct Filtered {
  struct Refused {
    std::size_t at = 0;
    Refusal refusal;
  };
  std::vector<std::size_t> passed;  // The best node comes first.
  // If no node passed, this has every candidate. Otherwise it has only those that were tried.
  std::vector<Refused> refused;
};

// The pods that the scheduler would preempt on one node, to make room for a pending pod.
struct Victims {
  std::string node;
  std::vector<std::string> uids;
  std::int64_t budget_violations = 0;  // How many of them a PodDisruptionBudget protects.
};

}  // namespace berth::extender
