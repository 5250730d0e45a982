// Decides which NUMA nodes and disks a pod gets on this node. The extender proposes, and this
// decides. It knows nothing of the device plugin API, so it can serve any pod.
#pragma once

#include "deviceplugin/cluster/pod_source.h"
#include "deviceplugin/state/node_state.h"
#include "deviceplugin/state/recorder.h"

namespace berth::plugin {

struct PlacementDecision {
  enum class Outcome {
    kFollowed,    // The extender's proposal still fits.
    kPlaced,      // There was no usable proposal, and the node found room.
    kOverbooked,  // There was no room, so the pod goes where least is lacking.
  };
  Placement placement;
  Outcome outcome = Outcome::kFollowed;
  IdSet exclusive_cpus;
};

// Follows the pod's proposed placement if the other pods' requests still allow it. Otherwise places
// the pod, and leaves room for the pods that are bound and not yet admitted. It never refuses,
// since the pod is on the node already. It changes nothing.
PlacementDecision DecidePlacement(const Snapshot& snapshot, const kube::Pod& pod);

// Thread-safe.
class PodPlacer {
 public:
  PodPlacer(NodeState& state, const PodSource& source, const Recorder& recorder)
      : state_(state), source_(source), recorder_(recorder) {}

  // Gives the pod an assignment, unless it has one, and raises an Event if that is not what the pod
  // asked for. Before it overrules a proposal, it asks the API server, for at most a second.
  void Assign(const PodPtr& pod);
  // Assigns each pod that is to be pinned and asks for no slot, since the kubelet never calls the
  // plugin about those. It does not ask the API server: these pods are known from the watch, which
  // has therefore shown all that happened before they were bound. It also moves the pins of such
  // pods that have come to be wrong. Returns whether there were any.
  bool AssignPodsWithoutSlots(const Snapshot& snapshot);
  // Pins each pod with berth.dev/near whose devices have become known, and gives each pod the
  // exclusive cores that its request now calls for. Returns whether it has changed anything.
  bool ReviewPins(const Snapshot& snapshot);

 private:
  // Each returns whether it has changed the pod's assignment. The caller holds the lock.
  bool FollowDevices(const Snapshot& snapshot, const PodPtr& pod);
  bool FollowCpuRequest(const Snapshot& snapshot, const PodPtr& pod);
  bool LoadLeavesCores(const kube::Pod& pod, const std::vector<int>& numa_nodes) const;
  // The state as it is now, with the survey of `snapshot`.
  Snapshot Latest(const Snapshot& snapshot) const;
  void Announce(const Snapshot& snapshot, const kube::Pod& pod,
                const PlacementDecision& decision) const;

  NodeState& state_;
  const PodSource& source_;
  const Recorder& recorder_;
  std::mutex mutex_;  // Makes deciding and recording one step, so two pods cannot get one room.
};

}  // namespace berth::plugin
