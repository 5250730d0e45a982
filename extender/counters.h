// What the extender counts and measures.
#pragma once

#include "extender/state.h"
#include "support/metrics.h"

namespace berth::extender {

struct Counters {
  // Also adds the gauges, which read `state` at each scrape.
  Counters(Metrics& metrics, State& state);

  Histogram verb_seconds;
  Counter refusals;
  Counter binds;
  Counter wakeups;
  Counter evictions;
};

}  // namespace berth::extender
