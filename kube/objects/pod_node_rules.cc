#include "kube/objects/pod_node_rules.h"

#include <algorithm>

#include "kube/objects/node_selector.h"
#include "kube/objects/pod_relations.h"

namespace berth::kube {
namespace {

constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view kAffinity = "pod affinity";
constexpr std::string_view kAntiAffinity = "pod anti-affinity";
constexpr std::string_view kVolumeRules = "the topology and limits of persistent volumes";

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

}  // namespace

NodeRules DecodeNodeRules(Json pod_spec) {
  NodeRules rules{.node_selector = DecodeRequiredLabels(pod_spec["nodeSelector"])};
  if (const Json required = pod_spec["affinity"]["nodeAffinity"][kRequired]; !required.IsNull()) {
    rules.affinity = DecodeNodeSelector(required);
  }
  for (const Json item : pod_spec["tolerations"]) {
    Toleration toleration{.key = item["key"].String(), .effect = item["effect"].String()};
    if (item["operator"].Text() != "Exists") toleration.value = item["value"].String();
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

std::vector<std::string_view> UncheckedRules(Json pod_spec) {
  const auto takes_host_port = [&](Json port) {
    return port["hostPort"].Integer().value_or(0) != 0 || pod_spec["hostNetwork"].Bool() == true;
  };
  const std::pair<std::string_view, bool> rules[] = {
      {kAffinity, pod_spec["affinity"]["podAffinity"][kRequired].size() != 0},
      {kAntiAffinity, pod_spec["affinity"]["podAntiAffinity"][kRequired].size() != 0},
      {"topology spread constraints",
       Any(pod_spec["topologySpreadConstraints"],
           [](Json rule) { return rule["whenUnsatisfiable"].Text() != "ScheduleAnyway"; })},
      {"host ports", Any(pod_spec["containers"],
                         [&](Json container) { return Any(container["ports"], takes_host_port); })},
      {kVolumeRules, Any(pod_spec["volumes"],
                         [](Json volume) {
                           return volume["persistentVolumeClaim"].IsObject() ||
                                  volume["ephemeral"].IsObject();
                         })},
      {"resource claims", pod_spec["resourceClaims"].size() != 0},
      {"scheduling gates", pod_spec["schedulingGates"].size() != 0},
  };
  std::vector<std::string_view> unchecked;
  for (const auto& [name, present] : rules) {
    if (present) unchecked.push_back(name);
  }
  return unchecked;
}

SchedulingNeeds DecodeSchedulingNeeds(Json pod) {
  const Json pod_spec = pod["spec"];
  std::vector<std::string_view> unchecked = UncheckedRules(pod_spec);
  std::erase(unchecked, kVolumeRules);
  const auto is_hidden = [](std::string_view rule) {
    return rule != kAffinity && rule != kAntiAffinity;
  };
  return {.rules = DecodeNodeRules(pod_spec),
          .spread = DecodeSpreadConstraints(pod),
          .is_too_large = IsTooLarge(pod_spec),
          .has_unchecked_rules = !unchecked.empty(),
          .has_hidden_conflicts = std::ranges::any_of(unchecked, is_hidden),
          .affinity = DecodeRequiredPodSelectors(pod_spec["affinity"]["podAffinity"]),
          .may_preempt = pod_spec["preemptionPolicy"].Text() != "Never",
          .scheduler = pod_spec["schedulerName"].String()};
}

}  // namespace berth::kube
