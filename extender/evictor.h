// Evicts the pods that reports list as overrunning their scratch space. The plugin has no right to:
// here a node can name only its own pods, and only those with a scratch folder.
#pragma once

#include <map>
#include <string>

#include "extender/counters.h"
#include "kube/api/events.h"

namespace berth::extender {

// For one thread.
class Evictor {
 public:
  // A pod whose eviction failed, as by a disruption budget, is tried again after `retry`.
  Evictor(kube::Api& api, State& state, kube::EventRecorder& events, const Counters& counters,
          Clock::duration retry)
      : api_(api), state_(state), events_(events), counters_(counters), retry_(retry) {}

  void Step();

 private:
  absl::Status Evict(const std::string& node, const Overrun& overrun);

  kube::Api& api_;
  State& state_;
  kube::EventRecorder& events_;
  const Counters& counters_;
  const Clock::duration retry_;
  std::map<std::string, Clock::time_point> tried_;  // By UID.
};

}  // namespace berth::extender
