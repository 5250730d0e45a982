// Makes sure that a bind takes every earlier bind into account, whichever replica made it.
//
// Another replica may have been binding pods until a moment ago, and this replica's watch may not
// have shown them yet. So after any pause in binding, and after any break in the watch, the
// extender asks the API server for its present resourceVersion and waits for the watch to pass it.
// In a quiet cluster no event comes to show that, and the extender then lists the one node's pods.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "extender/cache/watches.h"

namespace berth::extender {

// Lists the pods on a node that have not ended. With `fresh`, the API server must read etcd;
// otherwise it may answer from its own cache.
absl::StatusOr<std::vector<kube::Pod>> ListPodsOn(kube::Api& api, const std::string& node,
                                                  bool fresh, std::chrono::milliseconds timeout,
                                                  const std::stop_token& stop = {});

// Thread-safe.
class CatchUp {
 public:
  // A gap of `pause` between two binds counts as a pause. It must be shorter than the time that the
  // scheduler's leadership takes to go to another replica and come back. The other arguments must
  // outlive this object.
  CatchUp(kube::Api& api, const Cache& cache, Watches& watches, Clock::duration pause)
      : api_(api), cache_(cache), watches_(watches), pause_(pause) {}

  // Call this before a bind to `node`. It returns the pods on that node that the cache may lack.
  // Nearly always it returns none at once.
  absl::StatusOr<std::vector<kube::Pod>> Before(const std::string& node,
                                                Clock::time_point deadline);

 private:
  kube::Api& api_;
  const Cache& cache_;
  Watches& watches_;
  const Clock::duration pause_;
  // This lock is held during the request to the API server, so that a burst of binds asks only
  // once. The first bind's own event then carries the watch past the target.
  std::mutex mutex_;
  std::optional<std::int64_t> target_;  // The resourceVersion that the watch must reach.
  std::uint64_t breaks_ = 0;
  Clock::time_point last_bind_;
};

}  // namespace berth::extender
