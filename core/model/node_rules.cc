#include "core/model/node_rules.h"

#include <algorithm>

namespace berth {

bool Toleration::Tolerates(const Taint& taint) const {
  return (key.empty() || key == taint.key) && (!value || value == taint.value) &&
         (effect.empty() || effect == taint.effect);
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
  if (rule == BrokenRule::kCordon) return "node(s) were unschedulable";
  if (rule == BrokenRule::kTaint) return "node(s) had a taint that the pod does not tolerate";
  return "node(s) did not match the pod's node selector or affinity";
}

std::optional<BrokenRule> NodeRules::Check(const NodeTraits& node) const {
  const auto tolerated = [this](const Taint& taint) {
    return std::ranges::any_of(
        tolerations, [&](const Toleration& toleration) { return toleration.Tolerates(taint); });
  };
  // The scheduler treats a cordon as this taint, even before a controller has added it.
  static const Taint cordon{.key = "node.kubernetes.io/unschedulable", .effect = "NoSchedule"};
  if (node.unschedulable && !tolerated(cordon)) return BrokenRule::kCordon;
  for (const Taint& taint : node.taints) {
    if (taint.IsSoft() || tolerated(taint)) continue;
    return taint.key == cordon.key ? BrokenRule::kCordon : BrokenRule::kTaint;
  }
  if (!AllHold(node_selector, node.labels) ||
      (affinity && !affinity->Matches(node.name, node.labels))) {
    return BrokenRule::kSelector;
  }
  return std::nullopt;
}

}  // namespace berth
