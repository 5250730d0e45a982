// Replies to the scheduler, as JSON.
#pragma once

#include <span>
#include <string>

#include "extender/requests.h"

namespace berth::extender {

// In the request's own form. The scheduler shows refusals only when no node passes, so when one
// does, they are left out unless they are few.
std::string EncodeFiltered(const NodesRequest& request, const Filtered& filtered);
std::string EncodeScores(const NodesRequest& request, std::span<const int> scores);
std::string EncodeVictims(std::span<const Victims> proposals);
// The reply to bind, and to a filter that failed. For OK, the error is empty.
std::string EncodeOutcome(const absl::Status& status);

}  // namespace berth::extender
