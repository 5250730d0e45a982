#include "core/model/node_rules.h"

#include <algorithm>

#include "core/text.h"

namespace berth {
namespace {

// Kubernetes compares only integers that have no plus sign and no leading zero.
std::optional<std::int64_t> CanonicalInteger(const std::string& text) {
  const std::optional<std::int64_t> number = ParseInteger(text);
  return number && std::to_string(*number) == text ? number : std::nullopt;
}

}  // namespace

bool Toleration::Tolerates(const Taint& taint) const {
  if ((!key.empty() && key != taint.key) || (!effect.empty() && effect != taint.effect))
    return false;
  if (!value) return true;
  if (comparison == Comparison::kEqual) return *value == taint.value;
  const std::optional<std::int64_t> bound = CanonicalInteger(*value);
  const std::optional<std::int64_t> number = CanonicalInteger(taint.value);
  if (!bound || !number) return false;
  return comparison == Comparison::kGreater ? *number > *bound : *number < *bound;
}

bool NodeSelector::Matches(const std::string& node_name, const Labels& node_labels) const {
  return std::any_of(terms.begin(), terms.end(), [&](const Term& term) {
    if (term.labels.empty() && term.fields.empty()) return false;
    return AllHold(term.labels, node_labels) &&
           (term.fields.empty() || AllHold(term.fields, {{"metadata.name", node_name}}));
  });
}

std::string_view NodeTraits::Zone() const {
  static const std::string label = "topology.kubernetes.io/zone";
  const auto found = labels.find(label);
  return found != labels.end() ? std::string_view(found->second) : std::string_view();
}

bool NodeTraits::IsSoftlyTainted() const { return std::ranges::any_of(taints, &Taint::IsSoft); }

std::string_view Describe(BrokenRule rule) {
  constexpr std::string_view kTexts[] = {
      "node(s) were unschedulable",
      "node(s) had a taint that the pod does not tolerate",
      "node(s) did not match the pod's node selector or affinity",
      "node(s) had a host port in use that the pod needs",
      "node(s) did not match the pod's topology spread constraints",
      "node(s) did not match the pod's affinity to other pods",
      "node(s) were ruled out by pod anti-affinity"};
  return kTexts[static_cast<int>(rule)];
}

bool NodeRules::Tolerates(const Taint& taint) const {
  return std::ranges::any_of(
      tolerations, [&](const Toleration& toleration) { return toleration.Tolerates(taint); });
}

std::optional<BrokenRule> NodeRules::CheckTaints(const NodeTraits& node) const {
  // The scheduler treats a cordon as this taint, even before a controller has added it.
  static const Taint cordon{.key = "node.kubernetes.io/unschedulable", .effect = "NoSchedule"};
  if (node.unschedulable && !Tolerates(cordon)) return BrokenRule::kCordon;
  for (const Taint& taint : node.taints) {
    if (taint.IsSoft() || Tolerates(taint)) continue;
    return taint.key == cordon.key ? BrokenRule::kCordon : BrokenRule::kTaint;
  }
  return std::nullopt;
}

bool NodeRules::Selects(const NodeTraits& node) const {
  return AllHold(node_selector, node.labels) &&
         (!affinity || affinity->Matches(node.name, node.labels));
}

std::optional<BrokenRule> NodeRules::Check(const NodeTraits& node) const {
  if (const std::optional<BrokenRule> broken = CheckTaints(node)) return broken;
  return Selects(node) ? std::nullopt : std::optional(BrokenRule::kSelector);
}

int NodeRules::CountSoftTaints(const NodeTraits& node) const {
  return static_cast<int>(std::ranges::count_if(
      node.taints, [this](const Taint& taint) { return taint.IsSoft() && !Tolerates(taint); }));
}

int NodeRules::WeightOf(const NodeTraits& node) const {
  int sum = 0;
  for (const Preferred& term : preferred) {
    if (term.nodes.Matches(node.name, node.labels)) sum += term.weight;
  }
  return sum;
}

}  // namespace berth
