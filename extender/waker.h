// Wakes the scheduler when a waiting pod comes to fit, and not otherwise. The scheduler takes no
// notice of reports, but tries its waiting pods again when an annotation of a Node changes.
#pragma once

#include <set>
#include <string>

#include "extender/counters.h"
#include "kube/api/api.h"

namespace berth::extender {

inline constexpr std::string_view kWakeAnnotation = "berth.dev/wake";

// For one thread.
class Waker {
 public:
  Waker(kube::Api& api, State& state, const Counters& counters)
      : api_(api), state_(state), counters_(counters) {}

  // Looks at what has changed since the last step.
  void Step();

 private:
  std::set<std::string> ChangedNodes();

  kube::Api& api_;
  State& state_;
  const Counters& counters_;
  std::set<std::string> owed_;  // Nodes to touch. One stays here until that succeeds.
  bool failing_ = false;
};

}  // namespace berth::extender
