// Label selectors and node affinity terms, as objects hold them.
#pragma once

#include <string>
#include <vector>

#include "core/model/labels.h"
#include "support/json.h"

namespace berth::kube {

// From a list such as `matchExpressions`.
Requirements DecodeRequirements(Json list);
// From an object with `matchLabels` and `matchExpressions`.
Requirements DecodeLabelSelector(Json selector);
// From a map of labels that must all be there, such as a pod's `nodeSelector`.
Requirements DecodeRequiredLabels(Json labels);
Labels DecodeLabels(Json labels);

// A node matches if all requirements of any one term hold. An empty term matches no node.
struct NodeSelector {
  struct Term {
    Requirements labels;
    Requirements fields;  // On "metadata.name".
    bool operator==(const Term&) const = default;
  };
  std::vector<Term> terms;

  bool Matches(const std::string& node_name, const Labels& node_labels) const;
  bool operator==(const NodeSelector&) const = default;
};

// From the object that holds `nodeSelectorTerms`.
NodeSelector DecodeNodeSelector(Json selector);

}  // namespace berth::kube
