// One turn of the plugin's loop: look at the machine, account for the pods, enforce, and report.
#pragma once

#include "deviceplugin/enforcer.h"
#include "deviceplugin/kubelet/kubelet.h"
#include "deviceplugin/scratch/space.h"

namespace berth::plugin {

// Not thread-safe. Never waits for the API server, so drift is repaired while that is away.
class Reconciler {
 public:
  struct Result {
    Report report;
    // Rates and volumes are known. Before that, the report would offer room that is in use.
    bool complete = false;
    // The devices to advertise, by kind. None where the kubelet need not hear of that kind.
    std::map<Resource, SlotIds> slots;
    Snapshot snapshot;  // What the report was made from.
  };

  Reconciler(const HostPaths& host, NodeState& state, Kubelet& kubelet, Enforcer& enforcer,
             const Observers& observers)
      : state_(state),
        kubelet_(kubelet),
        enforcer_(enforcer),
        observers_(observers),
        surveyor_(host) {}

  // The state must hold the Node and its pods. Call it with `sample` once each interval, and
  // without when the state has changed in between.
  absl::StatusOr<Result> Turn(const Config& config, bool sample, Clock::time_point now);

 private:
  absl::StatusOr<Outlook> Survey(const Config& config, const Snapshot& snapshot, bool sample,
                                 Clock::time_point now);
  std::vector<PodCharges> RunningCharges(const Ledger& ledger, const Cgroups& cgroups);
  void SampleLoad(const Config& config, const Outlook& outlook, const Ledger& ledger,
                  const SpaceAccount& space, Clock::time_point now);
  void TellOfDisks(const Report& report);
  void TellOfResizes(const Ledger& ledger);
  std::map<Resource, SlotIds> Slots(const Snapshot& snapshot);

  NodeState& state_;
  Kubelet& kubelet_;
  Enforcer& enforcer_;
  const Observers& observers_;
  Surveyor surveyor_;
  LoadMeter meter_;
  int samples_ = 0;
  Clock::time_point next_rescan_;
  std::map<std::string, std::optional<std::string>> pod_cgroups_;  // Found since the last rescan.
  StaticManagers managers_;
  bool adopted_ = false;
  std::set<std::string> volume_disks_;  // Of the last turn's pods.
  std::set<Resource> advertised_;
  std::set<std::string> unhealthy_disks_;
  std::map<std::string, PodPtr> pinned_pods_;  // As they were in the last turn.
};

}  // namespace berth::plugin
