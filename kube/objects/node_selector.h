// Label selectors and node affinity terms, as objects hold them.
#pragma once

#include <string>
#include <vector>

#include "core/model/node_rules.h"
#include "support/json.h"

namespace berth::kube {

// From a list such as `matchExpressions`.
Requirements DecodeRequirements(Json list);
// From an object with `matchLabels` and `matchExpressions`.
Requirements DecodeLabelSelector(Json selector);
// From a map of labels that must all be there, such as a pod's `nodeSelector`.
Requirements DecodeRequiredLabels(Json labels);
Labels DecodeLabels(Json labels);

// From the object that holds `nodeSelectorTerms`.
NodeSelector DecodeNodeSelector(Json selector);

}  // namespace berth::kube
