// The first step of each turn of the reconcile loop: read everything that the turn depends on.
#pragma once

#include "deviceplugin/allocation/pod_placer.h"
#include "deviceplugin/kubelet/pod_resources.h"
#include "deviceplugin/report/load_meter.h"
#include "deviceplugin/report/shortfalls.h"
#include "deviceplugin/scratch/space.h"
#include "deviceplugin/spare/spare_keeper.h"
#include "deviceplugin/state/accounting.h"
#include "deviceplugin/state/node_state.h"
#include "deviceplugin/state/state_file.h"

namespace berth::plugin {

struct Observation {
  Snapshot snapshot;                             // Its survey is this turn's.
  std::shared_ptr<const Accounting> accounting;  // Of the snapshot's live pods.
  std::shared_ptr<const SpaceAccount> space;
  // Rates such as CPU load need two samples. Until then, the report would offer room that is used.
  bool load_known = false;
  // The block devices on which the kernel does not count pods' I/O. See StartCountingIo().
  std::vector<std::string> uncounted_devices;
  // All that a plan is made from is as it was in the last turn, so that turn's plan still holds.
  bool unchanged = false;
};

// Reads the machine and asks the kubelet, and never waits for the API server. It changes nothing on
// the machine; what it learns, it records in the NodeState. Not thread-safe.
class Observer {
 public:
  Observer(const HostPaths& host, NodeState& state, PodResourcesApi& kubelet, PodPlacer& placer)
      : state_(state),
        kubelet_(kubelet),
        placer_(placer),
        surveyor_(host),
        disk_ids_(host.At(std::string(kStateFolder) + "/" + kDiskIdsFile), Durability::kPowerCut) {}

  // The state must hold the Node and its pods. With `sample`, load is measured too.
  absl::StatusOr<Observation> Observe(const Config& config, bool sample, Clock::time_point now);
  // Whether the last turn found spare pods whose memory may have to be taken back.
  bool watches_memory() const { return spare_.watching(); }

 private:
  // What the pods' placements, charges and cgroups are worked out from. On most turns it is as it
  // was, and so none of them need be worked out again.
  struct Basis {
    explicit Basis(const Snapshot& snapshot);
    bool operator==(const Basis&) const = default;

    std::optional<kube::NodeObject> node;
    std::shared_ptr<const PodsByUid> pods;
    std::map<std::string, kube::LocalVolume> volumes;
    bool volumes_listed;
    std::shared_ptr<const Assignments> assignments;
    std::shared_ptr<const HeldResources> held;
    bool serving;
    bool uninstalled;
    Policy policy;
    Profile profile;
    Topology topology;
    HostDisks disks;  // Without their free space.
    Report report;    // Without load.
    std::string managers_unknown;
  };

  // Brings `allocatable_` and `snapshot.held` up to date.
  void AskKubelet(Snapshot& snapshot, bool sample, bool rescan);
  absl::StatusOr<MachineSurvey> Survey(const Config& config, Snapshot& snapshot, bool sample,
                                       Clock::time_point now);
  // Gives assignments to running pods that lack them. Returns whether the kubelet was asked and
  // has answered.
  bool AdoptPods(const Snapshot& snapshot, bool sample);
  // Gives an assignment to each pod that is due one, and charges all pods to the node. It brings
  // `snapshot` up to date with that.
  void Account(Snapshot& snapshot, bool sample);
  // Brings `use_.charges` up to date.
  void ChargeRunningPods(const absl::StatusOr<Cgroups>& cgroups);

  NodeState& state_;
  PodResourcesApi& kubelet_;
  PodPlacer& placer_;
  Surveyor surveyor_;
  StateFile disk_ids_;
  LoadMeter meter_;
  ShortfallTracker shortfalls_;
  SpareKeeper spare_;
  int samples_ = 0;
  Clock::time_point next_rescan_;
  // By Pod::kubelet_uid: the cgroups that have been found since the last rescan.
  std::map<std::string, std::optional<std::string>> pod_cgroups_;
  // The kubelet's last answer, which stands while it is away. An error until it has answered once.
  absl::StatusOr<KubeletResources> allocatable_;
  Amounts node_allocatable_;  // The Node's, when the kubelet was last asked.
  bool adopted_ = false;
  std::set<std::string> volume_disks_;    // The disks behind the volumes of the last turn's pods.
  std::set<std::string> assigned_disks_;  // The disks that `assigned_disks_of_` names.
  std::shared_ptr<const Assignments> assigned_disks_of_;

  std::optional<Basis> basis_;  // Of `accounting_`. None if the next turn must account again.
  std::shared_ptr<const Accounting> accounting_;
  PodUse use_;
  bool charges_complete_ = false;  // `use_.charges` follows from `accounting_`, and lacks no pod.
  std::optional<Observation> last_;
};

}  // namespace berth::plugin
