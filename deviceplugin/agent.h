// The running plugin: its parts, wired together, and the three loops that drive them.
#pragma once

#include <thread>

#include "deviceplugin/kubelet/endpoint.h"
#include "deviceplugin/reconciler.h"

namespace berth::plugin {

// Runs from construction to destruction. It undoes nothing when it stops: pods keep their pins,
// limits and scratch folders.
class Agent {
 public:
  struct Options {
    std::string node_name;
    HostPaths host;
    std::string plugin_folder;
    std::string config_file;  // Read again whenever it changes.
  };
  Agent(Options options, Config config, kube::Api& api, Kubelet& kubelet, Metrics& metrics);

  // OK once the kubelet follows the device lists and a report has been written. Thread-safe.
  absl::Status Ready();

 private:
  void Reconcile(const std::stop_token& stop);
  void Publish(const std::stop_token& stop);
  void Sweep(const std::stop_token& stop);
  void Turn(Reconciler& reconciler, bool sample);
  void ReloadConfig();
  void SaveAssignments();
  std::string StateFile(std::string_view name) const;

  const Options options_;
  kube::Api& api_;
  Kubelet& kubelet_;
  NodeState state_;
  kube::EventRecorder events_;
  const Observers observers_;
  const PodSource source_;
  Enforcer enforcer_;
  Admission admission_;
  const Histogram calls_;
  DeviceEndpoint numa_;
  DeviceEndpoint disk_;

  // The reconcile loop's own.
  Config config_;
  std::string config_text_;
  std::string last_error_;

  // The publishing loop's own.
  std::string saved_assignments_;
  std::string last_save_error_;

  // What the one hands to the other.
  std::mutex mutex_;
  std::condition_variable_any report_ready_;
  std::optional<Reconciler::Result> latest_;
  std::chrono::milliseconds heartbeat_{};
  absl::Status published_ = absl::UnavailableError("waiting for the Node and its pods");

  std::optional<ClusterWatch> watch_;
  std::vector<std::jthread> loops_;
};

}  // namespace berth::plugin
