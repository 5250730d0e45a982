#include "core/model/pod_traits.h"

#include "absl/hash/hash.h"

namespace berth {

bool PodTraits::Repels(const PodTraits& other) const {
  return std::ranges::any_of(repels,
                             [&](const Requirements& term) { return other.labels.Match(term); });
}

std::size_t PodTraits::Hash() const { return absl::HashOf(ns, labels.bytes(), repels.size()); }

void DisruptionBudgets::Put(DisruptionBudget budget) {
  DisruptionBudget& stored = by_namespace_[budget.ns][budget.name];
  stored = std::move(budget);
}

void DisruptionBudgets::Spend(const PodTraits& pod) {
  for (const DisruptionBudget* budget : Covering(pod))
    --by_namespace_[budget->ns][budget->name].allowed;
}

void DisruptionBudgets::Remove(const std::string& ns, const std::string& name) {
  const auto found = by_namespace_.find(ns);
  if (found == by_namespace_.end()) return;
  found->second.erase(name);
  if (found->second.empty()) by_namespace_.erase(found);
}

absl::InlinedVector<const DisruptionBudget*, 1> DisruptionBudgets::Covering(
    const PodTraits& pod) const {
  absl::InlinedVector<const DisruptionBudget*, 1> covering;
  const auto found = by_namespace_.find(pod.ns);
  if (found == by_namespace_.end()) return covering;
  for (const auto& [name, budget] : found->second) {
    if (pod.labels.Match(budget.selector)) covering.push_back(&budget);
  }
  return covering;
}

}  // namespace berth
