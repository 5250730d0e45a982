// Converts a node's holds to and from the annotation berth.dev/holds of its NodeBerth. There they
// outlive the extender that made them, and `kubectl berth` can show them. The format is:
//
//   {"writer": "...", "holds": [{"reason": "restart", "namespace": "shop", "name": "db-0",
//     "uid": "...", "since": TIME, "until": TIME, "priority": 1000, "requests": {"cpu": "4"},
//     "numaSlots": [1], "diskSlots": [], "chargedClaims": [], "placement": {...},
//     "awaited": [UID], "ownerKind": "StatefulSet.apps", "ownerName": "db", "claims": []}]}
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/model/hold.h"
#include "kube/objects/node_berth.h"

namespace berth::kube {

// One moment, on the clock that a Hold uses and on the API server's, which the annotation uses.
struct SameMoment {
  std::chrono::steady_clock::time_point steady;
  WallTime wall;
};

struct StoredHolds {
  std::string writer;  // Differs for each run of an extender.
  std::vector<Hold> holds;
};

std::string EncodeHolds(std::string_view writer, std::span<const Hold> holds, SameMoment now);
// A hold that does not decode, for example because its reason is from a later release, is left out.
// So is every hold after the first 1,024. No hold is taken to last for more than two days from now.
StoredHolds DecodeHolds(std::string text, SameMoment now);

}  // namespace berth::kube
