// The fields of a Node that Berth uses.
#pragma once

#include <string>
#include <vector>

#include "core/model/node.h"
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
  bool softly_tainted = false;  // It has a PreferNoSchedule taint.
  int startup_taint = -1;       // Its position in spec.taints, if it is there.
  bool operator==(const NodeObject&) const = default;
};

// An amount that does not parse is an error that names it.
absl::StatusOr<NodeObject> DecodeNode(Json object);

}  // namespace berth::kube
