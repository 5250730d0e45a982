// Reads the rules in a pod's spec about which nodes it may use. DecodePod() leaves them out,
// because the extender decodes every pod of the cluster and only a pod that is waiting for a node
// needs them.
#pragma once

#include <string_view>
#include <vector>

#include "core/model/node_rules.h"
#include "support/json.h"

namespace berth::kube {

NodeRules DecodeNodeRules(Json pod_spec);

// Names the pod's hard rules that NodeRules does not model and only kube-scheduler evaluates, such
// as "pod anti-affinity". The names are string literals, and outlive the document.
std::vector<std::string_view> UncheckedRules(Json pod_spec);

}  // namespace berth::kube
