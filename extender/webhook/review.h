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

// The webhook's configuration selects the pods by their labels, so every pod that comes here has
// opted in. It is sent to `scheduler`, unless that is empty or the pod names another. The error is
// for a body that is no AdmissionReview. A pure function.
absl::StatusOr<Review> ReviewPod(std::string body, const std::string& scheduler);

}  // namespace berth::webhook
