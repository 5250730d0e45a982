// Rations the searches of the cluster that one call of a planner makes for its waiting pods.
#pragma once

#include <list>

#include "extender/room/eligibility.h"

namespace berth::extender {

// Searches hold the cache's lock, so a call does a bounded amount of work, and leaves the other
// pods for the next call. It does not search for a pod that is like one for which a search has
// failed.
class SearchLimiter {
 public:
  enum class Outcome { kFound, kFruitless, kOutOfTurns };

  // One search counts as a visit to `node_count` nodes. `first` is the pod at the head of the
  // queue, which gets its turn however many anti-affinity rules there are.
  SearchLimiter(const RoomContext& context, std::size_t node_count, const UnschedulablePod* first)
      : context_(context), node_count_(static_cast<std::ptrdiff_t>(node_count)), first_(first) {}

  // Calls `search` if it is the pod's turn. That returns false if it has found nothing.
  Outcome Try(const UnschedulablePod& waiting, absl::FunctionRef<bool(const Eligibility&)> search);

 private:
  const RoomContext& context_;
  const std::ptrdiff_t node_count_;
  const UnschedulablePod* first_;
  std::ptrdiff_t node_visits_left_ = 5000;
  // Each pod is matched against the anti-affinity rules of all bound pods.
  std::ptrdiff_t selector_matches_left_ = 200'000;
  std::list<Eligibility> hopeless_;
};

}  // namespace berth::extender
