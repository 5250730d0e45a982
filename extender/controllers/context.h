// What every controller works with.
#pragma once

#include <functional>
#include <string>

#include "extender/cache/cache.h"
#include "extender/controllers/work_queue.h"
#include "extender/counters.h"
#include "kube/api/api.h"

namespace berth::extender {

// The objects that this refers to must outlive each controller that is given it.
struct ControllerContext {
  kube::Api& api;
  Cache& cache;
  const Counters& counters;
  // Whether the controller may act at the moment, for example because this replica leads.
  std::function<bool()> enabled;

  // The options for a controller's queue. `name` is its label in berth_controller_failures_total.
  WorkQueue::Options QueueOptions(const std::string& name, std::string action, Backoff backoff,
                                  std::chrono::milliseconds cooldown = {}) const {
    return {std::move(action), backoff, cooldown, enabled,
            [failures = counters.controller_failures, name] { failures(name); }};
  }
};

}  // namespace berth::extender
