// Keeps State in step with the API server.
#pragma once

#include <memory>
#include <set>
#include <string>

#include "extender/state.h"
#include "kube/api/list_watch.h"

namespace berth::extender {

// Thread-safe. An object that cannot be read is logged, and costs only its own node.
class Watches {
 public:
  // `base` gives the timing of every watch.
  Watches(kube::Api& api, State& state, const kube::WatchOptions& base);

  // OK once everything has been listed. It stays so.
  absl::Status Listed() const;
  // OK while everything that a bind relies on is being watched.
  absl::Status InSync() const;

  kube::ListWatch& pods() { return pods_; }

 private:
  kube::WatchHandlers NodeHandlers();
  kube::WatchHandlers ReportHandlers();
  kube::WatchHandlers PodHandlers();
  kube::WatchHandlers VolumeHandlers();
  kube::WatchHandlers ClaimHandlers();

  State& state_;
  kube::ListWatch nodes_;
  kube::ListWatch reports_;
  kube::ListWatch pods_;
  kube::ListWatch volumes_;
  kube::ListWatch claims_;
};

}  // namespace berth::extender
