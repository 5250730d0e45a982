// Makes sure that a bind counts every bind before it, whoever made it.
//
// The extender does not know when its scheduler leads. So after any pause in binding, and after any
// break in the watch, it asks the API server for its present resourceVersion and waits for the
// watch to pass it. In a quiet cluster no event comes to show that; then it lists the one node's
// pods.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "extender/watches.h"

namespace berth::extender {

// The pods on a node that have not ended. `fresh` asks etcd; otherwise the API server's cache will
// do.
absl::StatusOr<std::vector<kube::Pod>> ListPodsOn(kube::Api& api, const std::string& node,
                                                  bool fresh, std::chrono::milliseconds timeout);

// Thread-safe.
class CatchUp {
 public:
  // `pause` is less than leadership takes to go to another replica and come back.
  CatchUp(kube::Api& api, State& state, Watches& watches, Clock::duration pause)
      : api_(api), state_(state), watches_(watches), pause_(pause) {}

  // The pods on `node` that the cache may lack. Nearly always none, at no cost.
  absl::StatusOr<std::vector<kube::Pod>> Before(const std::string& node,
                                                Clock::time_point deadline);

 private:
  kube::Api& api_;
  State& state_;
  Watches& watches_;
  const Clock::duration pause_;
  // Held across the network, so that a burst of binds asks once. The first bind's own event then
  // carries the watch past the target.
  std::mutex mutex_;
  std::optional<std::int64_t> target_;
  std::uint64_t breaks_ = 0;
  Clock::time_point last_bind_;
};

}  // namespace berth::extender
