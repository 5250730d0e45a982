// Decodes a pod's affinity and anti-affinity to other pods, its host ports and its topology spread
// constraints. None of these can fail: whatever is missing decodes as empty.
#pragma once

#include <memory>

#include "core/model/pod_relations.h"
#include "support/json.h"

namespace berth::kube {

// Bounds the work that one pod can cause. Preferred terms and spread constraints past this number
// are left out, and only kube-scheduler evaluates them. No real pod comes near it.
inline constexpr std::size_t kMostPodTerms = 64;

// Each takes a whole Pod. This one returns null if the pod has no such rule.
std::shared_ptr<const PodRelations> DecodePodRelations(Json pod);
std::vector<SpreadConstraint> DecodeSpreadConstraints(Json pod);

}  // namespace berth::kube
