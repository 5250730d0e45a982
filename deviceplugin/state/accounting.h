// Works out what each pod takes from the node's pools, by the same rules as the extender.
#pragma once

#include "core/placement/build_node.h"
#include "deviceplugin/state/snapshot.h"

namespace berth::plugin {

struct PlacedPod {
  PodPtr pod;
  Placement placement;
  // Whether the node has decided the placement. If not, it is the extender's proposal or a guess,
  // and nothing may be enforced by it yet.
  bool decided = false;
  // The pod runs unpinned, and may have been pinned before it edited berth.dev/numa-count.
  bool released = false;
};

struct Accounting {
  Node node;  // With every one of `pods` charged.
  Volumes volumes;
  std::vector<PlacedPod> pods;
  // Snapshot::ExclusiveCpus(), which also has pods that are not in `pods`, and the snapshot's time.
  std::map<std::string, IdSet> exclusive;
  Clock::time_point taken_at;
};

// Charges `pods` to the node. A pod with an assignment is charged where that says, and any other
// pod where the extender would charge it. A pure function.
Accounting AccountFor(const Snapshot& snapshot, const std::vector<PodPtr>& pods);

}  // namespace berth::plugin
