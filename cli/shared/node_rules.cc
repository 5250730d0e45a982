#include "cli/shared/node_rules.h"

#include <algorithm>

namespace berth::cli {
namespace {

constexpr std::string_view kCordonTaint = "node.kubernetes.io/unschedulable";
constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";

bool Any(Json list, absl::FunctionRef<bool(Json)> holds) {
  for (const Json item : list) {
    if (holds(item)) return true;
  }
  return false;
}

std::vector<std::string_view> UncheckedRules(Json spec) {
  const auto takes_host_port = [&](Json port) {
    return port["hostPort"].Integer().value_or(0) != 0 || spec["hostNetwork"].Bool() == true;
  };
  const std::pair<std::string_view, bool> rules[] = {
      {"pod affinity", spec["affinity"]["podAffinity"][kRequired].size() != 0},
      {"pod anti-affinity", spec["affinity"]["podAntiAffinity"][kRequired].size() != 0},
      {"topology spread constraints",
       Any(spec["topologySpreadConstraints"],
           [](Json rule) { return rule["whenUnsatisfiable"].Text() != "ScheduleAnyway"; })},
      {"host ports", Any(spec["containers"],
                         [&](Json container) { return Any(container["ports"], takes_host_port); })},
      {"the topology and limits of persistent volumes",
       Any(spec["volumes"],
           [](Json volume) {
             return volume["persistentVolumeClaim"].IsObject() || volume["ephemeral"].IsObject();
           })},
      {"resource claims", spec["resourceClaims"].size() != 0},
      {"scheduling gates", spec["schedulingGates"].size() != 0},
  };
  std::vector<std::string_view> unchecked;
  for (const auto& [name, present] : rules) {
    if (present) unchecked.push_back(name);
  }
  return unchecked;
}

}  // namespace

std::vector<Taint> DecodeTaints(Json node) {
  std::vector<Taint> taints;
  if (node["spec"]["unschedulable"].Bool() == true) {
    taints.push_back({.key = std::string(kCordonTaint), .effect = "NoSchedule"});
  }
  for (const Json taint : node["spec"]["taints"]) {
    if (taint["effect"].Text() == "PreferNoSchedule") continue;
    taints.push_back({taint["key"].String(), taint["value"].String(), taint["effect"].String()});
  }
  return taints;
}

NodeRules::NodeRules(Json pod_spec)
    : labels_(kube::DecodeRequiredLabels(pod_spec["nodeSelector"])),
      unchecked_(UncheckedRules(pod_spec)) {
  if (const Json required = pod_spec["affinity"]["nodeAffinity"][kRequired]; !required.IsNull()) {
    affinity_ = kube::DecodeNodeSelector(required);
  }
  for (const Json item : pod_spec["tolerations"]) {
    Toleration toleration{.key = item["key"].String(), .effect = item["effect"].String()};
    if (item["operator"].Text() != "Exists") toleration.value = item["value"].String();
    tolerations_.push_back(std::move(toleration));
  }
}

bool NodeRules::Tolerates(const Taint& taint) const {
  return std::any_of(tolerations_.begin(), tolerations_.end(), [&](const Toleration& toleration) {
    return (toleration.key.empty() || toleration.key == taint.key) &&
           (!toleration.value || toleration.value == taint.value) &&
           (toleration.effect.empty() || toleration.effect == taint.effect);
  });
}

std::string_view NodeRules::Objection(const kube::NodeObject& node,
                                      const std::vector<Taint>& taints) const {
  for (const Taint& taint : taints) {
    if (Tolerates(taint)) continue;
    return taint.key == kCordonTaint ? "node(s) were unschedulable"
                                     : "node(s) had a taint that the pod does not tolerate";
  }
  if (!AllHold(labels_, node.labels) ||
      (affinity_ && !affinity_->Matches(node.name, node.labels))) {
    return "node(s) did not match the pod's node selector or affinity";
  }
  return "";
}

}  // namespace berth::cli
