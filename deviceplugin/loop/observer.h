// The first step of each turn of the reconcile loop: read everything that the turn depends on.
#pragma once

#include "deviceplugin/allocation/pod_placer.h"
#include "deviceplugin/kubelet/pod_resources.h"
#include "deviceplugin/report/load_meter.h"
#include "deviceplugin/report/shortfalls.h"
#include "deviceplugin/scratch/space.h"
#include "deviceplugin/state/accounting.h"
#include "deviceplugin/state/node_state.h"

namespace berth::plugin {

struct Observation {
  Snapshot snapshot;      // Its survey is this turn's.
  Accounting accounting;  // Of the snapshot's live pods.
  SpaceAccount space;
  // Rates such as CPU load need two samples. Until then, the report would offer room that is used.
  bool load_known = false;
  // The block devices on which the kernel does not count pods' I/O. See StartCountingIo().
  std::vector<std::string> uncounted_devices;
};

// Reads the machine and asks the kubelet, and never waits for the API server. It changes nothing on
// the machine; what it learns, it records in the NodeState. Not thread-safe.
class Observer {
 public:
  Observer(const HostPaths& host, NodeState& state, PodResourcesApi& kubelet, PodPlacer& placer)
      : state_(state), kubelet_(kubelet), placer_(placer), surveyor_(host) {}

  // The state must hold the Node and its pods. With `sample`, load is measured too.
  absl::StatusOr<Observation> Observe(const Config& config, bool sample, Clock::time_point now);

 private:
  absl::StatusOr<MachineSurvey> Survey(const Config& config, const Snapshot& snapshot, bool sample,
                                       Clock::time_point now);
  // Gives assignments to running pods that lack them. Returns whether the kubelet was asked and
  // has answered.
  bool AdoptPods(const Snapshot& snapshot, bool sample);
  std::vector<PodCharges> RunningCharges(const Accounting& accounting, const Cgroups& cgroups,
                                         bool all_pods);

  NodeState& state_;
  PodResourcesApi& kubelet_;
  PodPlacer& placer_;
  Surveyor surveyor_;
  LoadMeter meter_;
  ShortfallTracker shortfalls_;
  int samples_ = 0;
  Clock::time_point next_rescan_;
  // By Pod::kubelet_uid: the cgroups that have been found since the last rescan.
  std::map<std::string, std::optional<std::string>> pod_cgroups_;
  // The kubelet's last answer, which stands while it is away. An error until it has answered once.
  absl::StatusOr<StaticManagers> managers_;
  bool adopted_ = false;
  std::set<std::string> volume_disks_;  // The disks behind the volumes of the last turn's pods.
};

}  // namespace berth::plugin
