// The Prometheus metrics that the extender exports.
#pragma once

#include <functional>

#include "extender/cache/cache.h"
#include "support/metrics.h"

namespace berth::extender {

// Thread-safe. The handles are valid as long as the Metrics that they were added to.
struct Counters {
  // Also adds the gauges. They read `cache` and call `leading` at each scrape.
  Counters(Metrics& metrics, const Cache& cache, std::function<bool()> leading);

  Histogram verb_seconds;
  Counter refusals;
  Counter binds;
  Counter wakeups;
  Counter nominations;
  Counter evictions;
  Counter preemptions;
  Counter victims;
  Counter restoring_evictions;
  Counter spare_evictions;
  Counter controller_failures;
};

}  // namespace berth::extender
