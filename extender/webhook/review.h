// Answers the API server's AdmissionReview for a new pod.
#pragma once

#include <string>

#include "core/status.h"

namespace berth::webhook {

struct Review {
  enum class Outcome { kChanged, kUnchanged, kDenied };
  Outcome outcome = Outcome::kUnchanged;
  std::string reply;  // An AdmissionReview, in JSON.
};

struct ReviewSettings {
  // What a pod gets as its schedulerName, unless it names another. Empty leaves that alone.
  std::string scheduler;
  bool lends = false;  // As in Policy. If no node lends, a spare pod would wait for ever.
};

// The webhook's configuration selects the pods by their labels, so every pod that comes here has
// opted in. The error is for a body that is no AdmissionReview. A pure function.
absl::StatusOr<Review> ReviewPod(std::string body, const ReviewSettings& settings);

}  // namespace berth::webhook
