// One turn of the plugin's reconcile loop: observe the node, plan, and apply the plan.
#pragma once

#include "deviceplugin/enforcement/enforcer.h"
#include "deviceplugin/loop/plan.h"

namespace berth::plugin {

// It never waits for the API server, so drift is repaired while that is away. Not thread-safe.
class Reconciler {
 public:
  // What a turn leaves for other threads to pass on.
  struct Result {
    ByPoolKind<SharedSlots> slots;  // For the kubelet.
    Report report;                  // For the API server, if it is complete.
    bool report_complete = false;
    Snapshot snapshot;  // What the report was made from.
  };

  Reconciler(const HostPaths& host, NodeState& state, PodResourcesApi& kubelet, PodPlacer& placer,
             Enforcer& enforcer, const Recorder& recorder)
      : state_(state),
        enforcer_(enforcer),
        recorder_(recorder),
        observer_(host, state, kubelet, placer) {}

  // The state must hold the Node and its pods. Call it with `sample` once in each load interval,
  // and without when the state has changed in between.
  absl::StatusOr<Result> Turn(const Config& config, bool sample, Clock::time_point now);
  // If this is true, the next turn is due within SpareKeeper::kWatchMemoryEvery.
  bool watches_memory() const { return observer_.watches_memory(); }

 private:
  // Adds to the assignments what the next plugin process could not work out again.
  void Remember(const Observation& observed);

  NodeState& state_;
  Enforcer& enforcer_;
  const Recorder& recorder_;
  Observer observer_;
  std::optional<NodePlan> plan_;  // The last turn's.
};

}  // namespace berth::plugin
