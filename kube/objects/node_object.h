// The fields of a Kubernetes Node that Berth uses, as a plain value.
#pragma once

#include <string>
#include <vector>

#include "core/model/node.h"
#include "core/model/node_rules.h"
#include "support/json.h"

namespace berth::kube {

// An administrator lists here, by id or path, the disks that should take no new pods.
inline constexpr std::string_view kCordonAnnotation = "berth.dev/cordoned-disks";
// A node may join with this taint. The extender removes it once the node has a report.
inline constexpr std::string_view kStartupTaint = "berth.dev/not-ready";

struct NodeObject {
  std::string name;
  std::string uid;
  Labels labels;
  NodeFacts facts;
  Amounts capacity;
  bool unschedulable = false;
  std::vector<Taint> taints;  // All of spec.taints, in their order.

  // DecodeNode() derives these three from `labels` and `taints`, for code that reads them often.
  std::string zone;
  bool softly_tainted = false;  // The Node has a PreferNoSchedule taint.
  int startup_taint = -1;       // The position of kStartupTaint in spec.taints, or -1.

  // What NodeRules::Check() needs. The view points into this object.
  NodeTraits traits() const { return {name, labels, taints, unschedulable}; }
  bool operator==(const NodeObject&) const = default;
};

// Fails only if a capacity or an allocatable amount does not parse. The error names the resource.
absl::StatusOr<NodeObject> DecodeNode(Json object);

}  // namespace berth::kube
