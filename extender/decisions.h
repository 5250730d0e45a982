// Filter, prioritize and preempt, answered from memory. Thread-safe.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "extender/state.h"

namespace berth::extender {

// Nodes by their position among the candidates.
struct Filtered {
  std::vector<std::size_t> passed;
  std::vector<Selection::Refused> refused;
};

// An error makes the scheduler try the pod again shortly.
absl::StatusOr<Filtered> Filter(State& state, const kube::Pod& pod,
                                std::span<const std::string_view> candidates);

// A score from 0 to 10 for each candidate.
std::vector<int> Prioritize(State& state, const kube::Pod& pod,
                            std::span<const std::string_view> candidates);

// The pods that the scheduler would evict from one node.
struct Victims {
  std::string node;
  std::vector<std::string> uids;
  std::int64_t budget_violations = 0;
};

// Those of `proposals` after which the pod would fit.
std::vector<Victims> Preempt(State& state, const kube::Pod& pod, std::vector<Victims> proposals);

}  // namespace berth::extender
