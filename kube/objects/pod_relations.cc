#include "kube/objects/pod_relations.h"

#include <algorithm>

#include "kube/objects/node_selector.h"

namespace berth::kube {
namespace {

std::string NamespaceOf(Json pod) {
  const std::string_view ns = pod["metadata"]["namespace"].Text();
  return std::string(ns.empty() ? "default" : ns);
}

int SmallNumber(Json number, int least, int most) {
  return static_cast<int>(std::clamp<std::int64_t>(number.Integer().value_or(least), least, most));
}

// The labels that a term or a constraint selects. It selects no pod if it has no selector.
Requirements SelectedLabels(Json rule, Json pod) {
  if (!rule["labelSelector"].IsObject()) return {{.op = "In"}};
  Requirements labels = DecodeLabelSelector(rule["labelSelector"]);
  // A newer API server has added these to the selector already, and saying it twice does no harm.
  for (const auto& [list, op] :
       {std::pair("matchLabelKeys", "In"), {"mismatchLabelKeys", "NotIn"}}) {
    for (const Json key : rule[list]) {
      const Json value = pod["metadata"]["labels"][key.Text()];
      if (!value.IsNull()) labels.push_back({key.String(), op, {value.String()}});
    }
  }
  return labels;
}

PodTerm DecodeTerm(Json term, Json pod, int weight) {
  PodSelector pods{.labels = SelectedLabels(term, pod)};
  if (term["namespaceSelector"].IsObject()) {
    pods.too_wide = !DecodeLabelSelector(term["namespaceSelector"]).empty();
  } else {
    for (const Json ns : term["namespaces"]) pods.namespaces.push_back(ns.String());
    if (pods.namespaces.empty()) pods.namespaces.push_back(NamespaceOf(pod));
  }
  return {std::move(pods), term["topologyKey"].String(), weight};
}

void AddHostPorts(Json container, bool host_network, std::vector<HostPort>& ports) {
  for (const Json port : container["ports"]) {
    int number = SmallNumber(port["hostPort"], 0, UINT16_MAX);
    if (number == 0 && host_network) number = SmallNumber(port["containerPort"], 0, UINT16_MAX);
    if (number == 0 || ports.size() == kMostPodTerms) continue;
    const std::string_view protocol = port["protocol"].Text();
    const std::string_view address = port["hostIP"].Text();
    ports.push_back({number, std::string(protocol.empty() ? "TCP" : protocol),
                     std::string(address == "0.0.0.0" ? "" : address)});
  }
}

}  // namespace

std::shared_ptr<const PodRelations> DecodePodRelations(Json pod) {
  const Json spec = pod["spec"];
  PodRelations relations;
  for (const int sign : {1, -1}) {
    const Json affinity = spec["affinity"][sign > 0 ? "podAffinity" : "podAntiAffinity"];
    for (const Json term : affinity["requiredDuringSchedulingIgnoredDuringExecution"]) {
      (sign > 0 ? relations.affinity : relations.anti_affinity).push_back(DecodeTerm(term, pod, 0));
    }
    for (const Json item : affinity["preferredDuringSchedulingIgnoredDuringExecution"]) {
      if (relations.preferred.size() == kMostPodTerms) break;
      relations.preferred.push_back(
          DecodeTerm(item["podAffinityTerm"], pod, sign * SmallNumber(item["weight"], 0, 100)));
    }
  }
  const bool host_network = spec["hostNetwork"].Bool() == true;
  for (const Json container : spec["containers"])
    AddHostPorts(container, host_network, relations.host_ports);
  for (const Json container : spec["initContainers"]) {
    if (container["restartPolicy"].Text() == "Always")
      AddHostPorts(container, host_network, relations.host_ports);
  }
  return relations.size() == 0 ? nullptr
                               : std::make_shared<const PodRelations>(std::move(relations));
}

std::vector<SpreadConstraint> DecodeSpreadConstraints(Json pod) {
  constexpr int kLargest = 1'000'000;
  std::vector<SpreadConstraint> constraints;
  for (const Json rule : pod["spec"]["topologySpreadConstraints"]) {
    if (constraints.size() == kMostPodTerms) break;
    Requirements labels = SelectedLabels(rule, pod);
    // Here, unlike anywhere else, kube-scheduler counts no pod for an empty selector.
    if (labels.empty()) labels.push_back({.op = "In"});
    constraints.push_back({.pods = {std::move(labels), {NamespaceOf(pod)}},
                           .topology_key = rule["topologyKey"].String(),
                           .required = rule["whenUnsatisfiable"].Text() != "ScheduleAnyway",
                           .max_skew = SmallNumber(rule["maxSkew"], 1, kLargest),
                           .min_domains = SmallNumber(rule["minDomains"], 1, kLargest),
                           .honor_affinity = rule["nodeAffinityPolicy"].Text() != "Ignore",
                           .honor_taints = rule["nodeTaintsPolicy"].Text() == "Honor"});
  }
  return constraints;
}

}  // namespace berth::kube
