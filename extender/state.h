// What the extender's threads share.
#pragma once

#include <condition_variable>
#include <mutex>

#include "extender/cluster.h"
#include "extender/offers.h"
#include "extender/shortlist.h"
#include "extender/waiting_pods.h"

namespace berth::extender {

// One lock guards all of it, so checking room and reserving it are one step. Nobody holds the lock
// across the network, or while parsing.
struct State {
  explicit State(const Config& config) : cluster(config) {}

  std::mutex mutex;
  Cluster cluster;
  Shortlist shortlist;
  Offers offers;
  std::condition_variable offer_closed;
  WaitingPods waiting;
};

}  // namespace berth::extender
