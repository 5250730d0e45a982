// The fields of a Node that Berth uses.
#pragma once

#include <string>
#include <vector>

#include "core/model/node.h"
#include "core/model/node_rules.h"
#include "support/json.h"

namespace berth::kube {

inline constexpr std::string_view kCordonAnnotation = "berth.dev/cordoned-disks";
inline constexpr std::string_view kWakeAnnotation = "berth.dev/wake";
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

// An amount that does not parse is an error that names it.
absl::StatusOr<NodeObject> DecodeNode(Json object);

}  // namespace berth::kube
