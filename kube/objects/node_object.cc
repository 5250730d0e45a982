#include "kube/objects/node_object.h"

#include "core/text.h"
#include "kube/objects/node_selector.h"
#include "kube/objects/resource_list.h"

namespace berth::kube {

absl::StatusOr<NodeObject> DecodeNode(Json object) {
  const Json metadata = object["metadata"];
  const Json status = object["status"];
  NodeObject node{.name = metadata["name"].String(),
                  .uid = metadata["uid"].String(),
                  .labels = DecodeLabels(metadata["labels"])};
  for (const auto disk : Split(metadata["annotations"][kCordonAnnotation].Text(), ",")) {
    node.facts.cordoned_disks.emplace_back(WithoutEndingSlashes(disk));
  }
  BERTH_ASSIGN_OR_RETURN(
      node.capacity,
      Within("status.capacity", DecodeResourceList(status["capacity"], Rounding::kDown)));
  BERTH_ASSIGN_OR_RETURN(
      node.facts.allocatable,
      Within("status.allocatable", DecodeResourceList(status["allocatable"], Rounding::kDown)));
  // The API server's default.
  if (status["allocatable"].IsNull()) node.facts.allocatable = node.capacity;
  node.unschedulable = object["spec"]["unschedulable"].Bool().value_or(false);
  for (const Json taint : object["spec"]["taints"]) {
    if (taint["key"].Text() == kStartupTaint)
      node.startup_taint = static_cast<int>(node.taints.size());
    node.taints.push_back(
        {taint["key"].String(), taint["value"].String(), taint["effect"].String()});
  }
  node.zone = node.traits().Zone();
  node.softly_tainted = node.traits().IsSoftlyTainted();
  return node;
}

}  // namespace berth::kube
