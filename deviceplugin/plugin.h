// The running device plugin: its parts, wired together. docs/architecture.md has a map of its
// threads and locks.
#pragma once

#include "deviceplugin/allocation/slot_allocator.h"
#include "deviceplugin/cluster/cluster_watch.h"
#include "deviceplugin/kubelet/registrar.h"
#include "deviceplugin/loop/reconcile_loop.h"
#include "deviceplugin/report/publish_loop.h"
#include "deviceplugin/scratch/scratch_manager.h"
#include "deviceplugin/scratch/volume_space.h"
#include "deviceplugin/usage/usage_meter.h"

namespace berth::plugin {

// Runs from construction to destruction. When it stops, pods keep their pins, limits and scratch
// folders. They keep their exclusive cores too, unless Berth is being uninstalled. Thread-safe.
class Plugin {
 public:
  struct Options {
    std::string node_name;
    HostPaths host;
    std::string plugin_folder;  // The kubelet's device-plugins folder.
    std::string config_file;    // Read again whenever it changes. May be empty.
    std::string pod_uid;        // Of the plugin's own pod. May be empty. See CpuWeight.
    PluginPod own_pod;          // For the report, so that `kubectl berth` can find the plugin.
    // How long one turn of the reconcile loop may take before Alive() fails.
    std::chrono::milliseconds stall_limit = std::chrono::minutes(1);
    // The longest that Drain() waits for its report to be written.
    std::chrono::milliseconds publish_timeout = std::chrono::seconds(5);
    // How long after the extender's check its Binding can still reach the API server.
    std::chrono::milliseconds binds_in_flight = std::chrono::milliseconds(2500);
    // The longest that Drain() waits for bound pods. All three must fit in the pod's grace period.
    std::chrono::milliseconds admission_timeout = std::chrono::seconds(15);
  };
  Plugin(Options options, Config config, kube::Api& api, PodResourcesApi& kubelet,
         Metrics& metrics);

  // OK once the kubelet follows the device lists and a report has been written.
  absl::Status Ready() const;
  // OK unless the reconcile loop is stuck.
  absl::Status Alive() const { return reconcile_loop_.Alive(); }

  // What each pod has reserved and uses, measured now.
  std::shared_ptr<const NodeUsage> MeasureUsage() {
    return usage_.Measure(state_.Get(), Clock::now());
  }

  // What answers the kubelet's calls. Tests call it directly, since ThreadSanitizer cannot check
  // code that gRPC has called.
  DeviceHandler& handler() { return allocator_; }

  // Call this before destruction. The kubelet fails a pod that asks for slots while the plugin is
  // away. So this tells the extender to bind no more such pods here, and returns once those that
  // are bound have been admitted. An error says why some pod may still be at risk.
  absl::Status Drain();

 private:
  void PassOn(Reconciler::Result turn, const Config& config);
  void GiveBackExclusiveCpus();

  const Options options_;
  NodeState state_;
  kube::EventRecorder events_;
  const Recorder recorder_;
  const PodSource source_;
  Enforcer enforcer_;
  PodPlacer placer_;
  PodPreparer preparer_;
  SlotAllocator allocator_;
  ScratchManager scratch_;
  VolumeMeter volume_meter_{state_};
  UsageMeter usage_;

  // These run threads that use the members above, so they are destroyed first.
  PublishLoop publish_loop_;
  Registrar registrar_;
  ClusterWatch watch_;
  ReconcileLoop reconcile_loop_;
  std::jthread sweeper_;
};

}  // namespace berth::plugin
