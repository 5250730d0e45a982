#include "core/model/pod_traits.h"

#include "absl/hash/hash.h"

namespace berth {

bool PodTraits::Matches(const PodSelector& selector) const {
  return (selector.controller == 0 || selector.controller == controller) &&
         (selector.namespaces.empty() || std::ranges::count(selector.namespaces, ns) != 0) &&
         labels.Match(selector.labels);
}

bool PodTraits::Repels(const PodTraits& other) const {
  const auto matches = [&](const PodTerm& term) { return other.Matches(term.pods); };
  return relations != nullptr && std::ranges::any_of(relations->anti_affinity, matches);
}

std::size_t PodTraits::Hash() const {
  return absl::HashOf(ns, labels.bytes(), controller, relations != nullptr ? relations->Hash() : 0);
}

bool PodTraits::operator==(const PodTraits& other) const {
  return ns == other.ns && labels == other.labels && controller == other.controller &&
         (relations == other.relations ||
          (relations != nullptr && other.relations != nullptr && *relations == *other.relations));
}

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
