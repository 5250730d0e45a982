// Answers the kubelet's device plugin calls. It finds out which pod a call is about, has PodPlacer
// decide and PodPreparer prepare, and translates between placements and device ids.
#pragma once

#include "deviceplugin/allocation/pod_identifier.h"
#include "deviceplugin/allocation/pod_placer.h"
#include "deviceplugin/allocation/pod_preparer.h"
#include "deviceplugin/kubelet/device_handler.h"

namespace berth::plugin {

// If the pod cannot be identified within `timeout`, it gets slots all the same, with an Event, and
// is adopted once the kubelet lists it. Thread-safe.
class SlotAllocator : public DeviceHandler {
 public:
  SlotAllocator(NodeState& state, PodResourcesApi& kubelet, const PodSource& source,
                PodPlacer& placer, PodPreparer& preparer, const Recorder& recorder,
                std::chrono::milliseconds timeout = std::chrono::seconds(3))
      : state_(state),
        kubelet_(kubelet),
        placer_(placer),
        preparer_(preparer),
        recorder_(recorder),
        timeout_(timeout),
        identifier_(kubelet, source) {}

  // Places the pod, and prefers slots in its pools.
  std::vector<std::string> PreferSlots(Scope kind, const SlotRequest& request) override;
  // Takes `ids` as the truth, and saves the assignment before it returns. It grants a mount for
  // every disk without waiting for any, so /berth/disk0 is the same disk in every container.
  ContainerGrant Allocate(Scope kind, const SlotIds& ids) override;
  // Fails unless the container's scratch folders exist, or its pod is pinned, by `kind`.
  absl::Status PreStart(Scope kind, const SlotIds& ids) override;

 private:
  // Returns null if the pod is not found in time. The caller holds `admission_mutex_`.
  PodPtr IdentifyAndPlace(Scope kind);
  ContainerGrant GrantDisks(const PodPtr& pod, const Placement& placement, const SlotIds& ids);
  // Returns where the next of the pod's containers sees its `disks` folders. `pod` may be null.
  kube::ScratchMounts NextMounts(const PodPtr& pod, int disks);
  // Returns the pod's folder on a disk, with its cap if that disk has quotas.
  ScratchFolder FolderOf(const kube::Pod& pod, const std::string& disk) const;
  // Returns the folder that goes with a slot which is being allocated, and remembers it.
  ScratchFolder FolderFor(const PodPtr& pod, const std::string& slot);
  // Asks the kubelet if no assignment has these ids.
  absl::StatusOr<std::vector<PodPtr>> FindHolders(Scope kind, const SlotIds& ids);
  // Decides what admission may have left open: the NUMA nodes of a pod with berth.dev/near, and the
  // cores of an exclusive pod that was not identified then.
  absl::Status CompletePins(const std::vector<PodPtr>& holders);
  absl::Status AwaitFolders(const std::vector<PodPtr>& holders, const SlotIds& ids);
  void WarnOfScratch(const PodPtr& pod, std::string message) const;

  NodeState& state_;
  PodResourcesApi& kubelet_;
  PodPlacer& placer_;
  PodPreparer& preparer_;
  const Recorder& recorder_;
  const std::chrono::milliseconds timeout_;

  // Guards these two while a pod is identified. The kubelet admits one pod at a time, so nothing
  // waits for it in practice, and PreStart() never takes it.
  std::mutex admission_mutex_;
  PodIdentifier identifier_;
  // The pod of the last PreferSlots(), which is null if it was not identified. Each Allocate()
  // follows a PreferSlots() for the same pod, unless the plugin has started between the two.
  ByPoolKind<std::optional<PodPtr>> admitting_;

  std::mutex folders_mutex_;  // Guards the members below.
  std::string granting_to_;   // The pod of the last grant of disks.
  std::size_t grants_ = 0;    // How many of its containers have had theirs.
  // By slot: the folder that was last granted with it. An unidentified pod's folder has a random
  // name, and a container that inherits the slot from an init container must get the same one.
  std::map<std::string, ScratchFolder> folders_;
};

}  // namespace berth::plugin
