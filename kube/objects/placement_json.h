// Converts a placement to and from the JSON in which it is stored: in the annotation
// berth.dev/placement, in a report, in a hold and in assignments.json. For example:
//
//   {"numaNodes":[0],"disks":["a"],"volumeDisks":["b"]}
//   {"numaNodes":[],"disks":[],"possibleNumaNodes":[{"id":0,"parts":1},{"id":1,"parts":1}]}
//   {"numaNodes":[1],"disks":[],"grants":[{"numaNode":1,"resource":"a.com/gpu","amount":"1"}]}
#pragma once

#include <optional>
#include <string>

#include "core/model/placement.h"
#include "support/json.h"

namespace berth::kube {

std::string EncodePlacement(const Placement& placement);
// Returns nothing if `object` does not have the form that EncodePlacement() writes.
std::optional<Placement> DecodePlacement(Json object);

}  // namespace berth::kube
