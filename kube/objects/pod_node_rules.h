// Reads the rules in a pod's spec about which nodes it may use. DecodePod() leaves them out,
// because the extender decodes every pod of the cluster and only a pod that is waiting for a node
// needs them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/model/node_rules.h"
#include "core/model/pod_relations.h"
#include "support/json.h"

namespace berth::kube {

NodeRules DecodeNodeRules(Json pod_spec);

// What Berth must know about a pod, besides its demand and its traits, to find it a node or to make
// room for it.
struct SchedulingNeeds {
  NodeRules rules;
  std::vector<SpreadConstraint> spread;
  // It has so many rules that evaluating them on every node would hold up other pods. Its
  // preferences and its rules about other pods are then left to kube-scheduler.
  bool is_too_large = false;
  // Whether it has a rule, other than about volumes, that only kube-scheduler evaluates.
  bool has_unchecked_rules = false;
  // Whether it has a rule by which another pod can be in its way, other than anti-affinity.
  bool has_hidden_conflicts = false;
  std::vector<Requirements> affinity;  // The selectors of its required pod affinity.
  bool may_preempt = true;             // Its preemptionPolicy is not Never.
  std::string scheduler;
  bool operator==(const SchedulingNeeds&) const = default;
};
// Takes a whole Pod.
SchedulingNeeds DecodeSchedulingNeeds(Json pod);

}  // namespace berth::kube
