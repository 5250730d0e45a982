#include "kube/objects/node_selector.h"

namespace berth::kube {

Requirements DecodeRequirements(Json list) {
  Requirements requirements;
  for (const Json item : list) {
    requirements.push_back({.key = item["key"].String(), .op = item["operator"].String()});
    for (const Json value : item["values"]) requirements.back().values.push_back(value.String());
  }
  return requirements;
}

Requirements DecodeLabelSelector(Json selector) {
  Requirements requirements = DecodeRequiredLabels(selector["matchLabels"]);
  for (Requirement& expression : DecodeRequirements(selector["matchExpressions"])) {
    requirements.push_back(std::move(expression));
  }
  return requirements;
}

Requirements DecodeRequiredLabels(Json labels) {
  Requirements requirements;
  labels.ForEachMember([&](std::string_view key, Json value) {
    requirements.push_back({std::string(key), "In", {value.String()}});
  });
  return requirements;
}

Labels DecodeLabels(Json labels) {
  Labels decoded;
  labels.ForEachMember(
      [&](std::string_view key, Json value) { decoded.emplace(key, value.Text()); });
  return decoded;
}

NodeSelector::Term DecodeNodeSelectorTerm(Json term) {
  return {.labels = DecodeRequirements(term["matchExpressions"]),
          .fields = DecodeRequirements(term["matchFields"])};
}

NodeSelector DecodeNodeSelector(Json selector) {
  NodeSelector decoded;
  for (const Json term : selector["nodeSelectorTerms"])
    decoded.terms.push_back(DecodeNodeSelectorTerm(term));
  return decoded;
}

}  // namespace berth::kube
