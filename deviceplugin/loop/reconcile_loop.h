// The thread that runs the Reconciler: once in each load interval, and soon after each change.
#pragma once

#include <atomic>
#include <thread>

#include "deviceplugin/loop/reconciler.h"
#include "deviceplugin/state/fault_log.h"

namespace berth::plugin {

// Runs from construction to destruction. Thread-safe.
class ReconcileLoop {
 public:
  struct Options {
    HostPaths host;
    Config config;
    std::string config_file;  // Read again in each interval. Empty if there is none.
    std::chrono::milliseconds stall_limit;
    // The loop takes no turn until this returns true, which means the state has the Node and pods.
    std::function<bool()> can_start;
    // Called on the loop's thread after each turn. It must not wait.
    std::function<void(Reconciler::Result, const Config&)> turned;
  };
  ReconcileLoop(Options options, NodeState& state, PodResourcesApi& kubelet, PodPlacer& placer,
                Enforcer& enforcer, const Recorder& recorder);

  // Returns an error if one turn has taken longer than `stall_limit`. Nothing is measured, repaired
  // or reported meanwhile.
  absl::Status Alive() const;

 private:
  void Run(const std::stop_token& stop);
  void Turn(bool sample);
  void ReloadConfig();

  Options options_;
  NodeState& state_;
  Enforcer& enforcer_;
  // When the loop last stopped waiting, or the greatest time while it waits.
  std::atomic<Clock::time_point> busy_since_ = Clock::time_point::max();

  // Only the thread uses these, and `options_.config`.
  Reconciler reconciler_;
  std::string config_text_;
  FaultLog log_;

  std::jthread thread_;
  std::jthread repairer_;  // Runs Enforcer::RepairAtOnce().
  std::jthread guard_;     // Runs CpuFence::Guard().
};

}  // namespace berth::plugin
