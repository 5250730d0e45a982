#include "kube/objects/pod_node_rules.h"

#include <algorithm>

#include "kube/objects/node_selector.h"
#include "kube/objects/pod_relations.h"

namespace berth::kube {
namespace {

constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";

bool Any(Json list, absl::FunctionRef<bool(Json)> holds) {
  for (const Json item : list) {
    if (holds(item)) return true;
  }
  return false;
}

// The terms' namespaces and topology are left out, so the selectors match at least the pods that
// the terms do.
std::vector<Requirements> DecodeRequiredPodSelectors(Json affinity) {
  std::vector<Requirements> selectors;
  for (const Json term : affinity[kRequired]) {
    if (term["labelSelector"].IsObject())
      selectors.push_back(DecodeLabelSelector(term["labelSelector"]));
  }
  return selectors;
}

// How many strings and numbers there are in `json`, at any depth.
std::size_t CountValues(Json json) {
  std::size_t count = json.IsText() ? 1 : 0;
  json.ForEachMember([&](std::string_view, Json value) { count += CountValues(value); });
  for (const Json item : json) count += CountValues(item);
  return count;
}

bool IsTooLarge(Json pod_spec) {
  constexpr std::size_t kMostValues = 2048;
  std::size_t terms = pod_spec["topologySpreadConstraints"].size();
  for (const char* kind : {"nodeAffinity", "podAffinity", "podAntiAffinity"}) {
    terms += pod_spec["affinity"][kind][kPreferred].size();
    terms += pod_spec["affinity"][kind][kRequired].size();
  }
  std::size_t values = 0;
  for (const char* field : {"affinity", "nodeSelector", "tolerations", "topologySpreadConstraints"})
    values += CountValues(pod_spec[field]);
  return terms > kMostPodTerms || values > kMostValues;
}

// Whether the pod has a hard rule by which another pod can be in its way, or one that Berth cannot
// see the state of. Anti-affinity is left out.
bool HasHiddenConflicts(Json pod_spec) {
  const auto takes_host_port = [&](Json port) {
    return port["hostPort"].Integer().value_or(0) != 0 || pod_spec["hostNetwork"].Bool() == true;
  };
  return Any(pod_spec["topologySpreadConstraints"],
             [](Json rule) { return rule["whenUnsatisfiable"].Text() != "ScheduleAnyway"; }) ||
         Any(pod_spec["containers"],
             [&](Json container) { return Any(container["ports"], takes_host_port); }) ||
         pod_spec["resourceClaims"].size() != 0 || pod_spec["schedulingGates"].size() != 0;
}

}  // namespace

NodeRules DecodeNodeRules(Json pod_spec) {
  NodeRules rules{.node_selector = DecodeRequiredLabels(pod_spec["nodeSelector"])};
  if (const Json required = pod_spec["affinity"]["nodeAffinity"][kRequired]; !required.IsNull()) {
    rules.affinity = DecodeNodeSelector(required);
  }
  for (const Json item : pod_spec["tolerations"]) {
    Toleration toleration{.key = item["key"].String(), .effect = item["effect"].String()};
    const std::string_view op = item["operator"].Text();
    if (op != "Exists") toleration.value = item["value"].String();
    if (op == "Gt") toleration.comparison = Toleration::Comparison::kGreater;
    if (op == "Lt") toleration.comparison = Toleration::Comparison::kLess;
    rules.tolerations.push_back(std::move(toleration));
  }
  for (const Json term : pod_spec["affinity"]["nodeAffinity"][kPreferred]) {
    if (rules.preferred.size() == kMostPodTerms) break;
    const auto weight = std::clamp<std::int64_t>(term["weight"].Integer().value_or(0), 0, 100);
    rules.preferred.push_back(
        {{{DecodeNodeSelectorTerm(term["preference"])}}, static_cast<int>(weight)});
  }
  return rules;
}

SchedulingNeeds DecodeSchedulingNeeds(Json pod) {
  const Json pod_spec = pod["spec"];
  const Json affinity = pod_spec["affinity"];
  const bool hidden = HasHiddenConflicts(pod_spec);
  return {.rules = DecodeNodeRules(pod_spec),
          .spread = DecodeSpreadConstraints(pod),
          .is_too_large = IsTooLarge(pod_spec),
          .has_unchecked_rules = hidden || affinity["podAffinity"][kRequired].size() != 0 ||
                                 affinity["podAntiAffinity"][kRequired].size() != 0,
          .has_hidden_conflicts = hidden,
          .affinity = DecodeRequiredPodSelectors(affinity["podAffinity"]),
          .may_preempt = pod_spec["preemptionPolicy"].Text() != "Never",
          .scheduler = pod_spec["schedulerName"].String()};
}

}  // namespace berth::kube
