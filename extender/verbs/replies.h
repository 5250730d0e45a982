// Encodes the replies to kube-scheduler as JSON. Any thread may call these functions.
#pragma once

#include <span>
#include <string>

#include "extender/verbs/requests.h"

namespace berth::extender {

// The reply has node names or whole Node objects, whichever the request had. The scheduler shows
// refusals only when no node passes, so if one does, the refusals are left out unless they are few.
std::string EncodeFiltered(const NodesRequest& request, const Filtered& filtered);
std::string EncodeScores(const NodesRequest& request, std::span<const int> scores);
std::string EncodeVictims(const std::optional<Victims>& chosen);
// The reply to bind, and to a filter that failed. For OK, the error is empty.
std::string EncodeOutcome(const absl::Status& status);

}  // namespace berth::extender
