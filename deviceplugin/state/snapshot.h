// Everything that the plugin knows about its node at one moment. Decisions are made on such a copy,
// so they need no lock.
#pragma once

#include <chrono>
#include <optional>

#include "deviceplugin/host/machine.h"
#include "deviceplugin/scratch/tree.h"
#include "deviceplugin/state/assignment.h"
#include "deviceplugin/state/kubelet_resources.h"
#include "kube/objects/node_object.h"
#include "kube/objects/volume_objects.h"

namespace berth::plugin {

using Clock = std::chrono::steady_clock;

// The latest look at the machine, with the configuration that applied to it.
struct MachineSurvey {
  Policy policy;
  Profile profile;
  Machine machine;
  Report report;  // Has the pools and their load, and nothing about single pods.
  // Why it is not known whether the kubelet's static CPU or memory manager is on, or empty. Until
  // that is known the plugin pins no pod and widens no cpuset, and pinned containers wait.
  std::string managers_unknown;

  // Whether pods that ask for a NUMA node are to be pinned by the plugin.
  bool Pins() const { return report.mode == Mode::kEnforce && report.numa_refusal.empty(); }
};

// The scratch folders on one disk, measured together with the disk's free space.
struct ScratchUsage {
  Space space;
  // By Pod::kubelet_uid. A folder whose owner is not known is listed under its own name.
  std::map<std::string, TreeSize> by_owner;
  // How much of the file system's reserve for root is in use. Deleting files gives that back
  // first, before any space is free for pods.
  Amount reserve_used = 0;
};

// Whether the pod asks for slots, and its status says that the kubelet has yet to admit it.
inline bool AwaitsSlots(const kube::Pod& pod) {
  return pod.demand.NeedsSlots() && pod.phase == kube::Pod::Phase::kPending && !pod.admitted &&
         !pod.deleting;
}

using PodsByUid = std::map<std::string, PodPtr>;  // By Pod::kubelet_uid.

// The parts that grow with the number of pods are shared and never change, so a copy is cheap, and
// an equal pointer means that the part is as it was.
struct Snapshot {
  std::optional<kube::NodeObject> node;
  std::shared_ptr<const PodsByUid> pods = std::make_shared<PodsByUid>();  // Has ended pods too.
  std::map<std::string, kube::LocalVolume> volumes;  // Those that this node can mount, by name.
  bool volumes_listed = false;
  // By disk id: how much each volume in HostDisk::sharing_space was last measured to hold.
  std::map<std::string, std::shared_ptr<const std::map<std::string, Amount>>> volume_use;
  // The pods with inferred claims that were running already when this process first listed them.
  std::shared_ptr<const std::set<std::string>> ran_before;
  std::shared_ptr<const Assignments> assignments;  // Never null in what NodeState returns.
  // What the kubelet has given to the pods for which that matters, once it has admitted them.
  std::shared_ptr<const HeldResources> held = std::make_shared<HeldResources>();
  std::map<std::string, std::shared_ptr<const ScratchUsage>> scratch;  // By disk id.
  std::map<std::string, std::string> write_errors;  // By disk id. See HostDisk::write_error.
  std::shared_ptr<const MachineSurvey> survey;      // Set before the kubelet can call.
  // Whether the kubelet can count on the plugin. False until the plugin has first registered, and
  // again once it has been told to stop.
  bool serving = false;
  bool uninstalled = false;  // No plugin will follow this one, so exclusive cores are given back.
  Clock::time_point taken_at;

  // The pods that take room on the node: those that have not ended, and those that the kubelet has
  // admitted before the watch has shown them.
  std::vector<PodPtr> LivePods() const;
  const Assignment* AssignmentOf(const kube::Pod& pod) const;

  // The CPUs that live pods have to themselves, by Pod::kubelet_uid.
  std::map<std::string, IdSet> ExclusiveCpus() const;
  // Returns a copy whose pods are those of `listed`, a complete list that is newer than the watch.
  Snapshot WithPods(const std::vector<PodPtr>& listed) const;
};

// Finds a snapshot's pods as the kubelet names them. The snapshot must outlive it.
class PodsByName {
 public:
  explicit PodsByName(const Snapshot& snapshot);

  // Returns null if there is no such pod.
  PodPtr Find(std::string_view ns, std::string_view name) const;

 private:
  std::map<std::pair<std::string_view, std::string_view>, const PodPtr*> pods_;  // Name first.
};

}  // namespace berth::plugin
