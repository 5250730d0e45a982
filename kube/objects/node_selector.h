// Decodes labels, label selectors and node affinity from JSON. None of these can fail: whatever is
// missing decodes as empty.
#pragma once

#include <string>
#include <vector>

#include "core/model/node_rules.h"
#include "support/json.h"

namespace berth::kube {

// Decodes a list such as `matchExpressions`.
Requirements DecodeRequirements(Json list);
// Decodes an object that has `matchLabels` and `matchExpressions`.
Requirements DecodeLabelSelector(Json selector);
// Decodes a map of labels that must all be present, such as a pod's `nodeSelector`.
Requirements DecodeRequiredLabels(Json labels);
Labels DecodeLabels(Json labels);

NodeSelector::Term DecodeNodeSelectorTerm(Json term);
// Decodes an object that has `nodeSelectorTerms`.
NodeSelector DecodeNodeSelector(Json selector);

}  // namespace berth::kube
