// In a large cluster, the scheduler passes only a sample of the nodes to filter. When the sample
// has no room for a pod, or lacks what the pod prefers, Berth *steers* the pod: it finds the best
// node of the whole cluster, and nominates it. The scheduler tries a nominated node before any
// other.
#pragma once

#include <deque>

#include "extender/room/node_search.h"

namespace berth::extender {

// Whether filter should refuse the whole sample, although the pod fits `best` in it, because a node
// outside suits the pod better. `waiting` is null for a pod that has not been refused before.
bool IsBetterOffElsewhere(const RoomContext& context, const PendingPod& pod,
                          const kube::SchedulingNeeds& needs, const Preferences& preferences,
                          const Candidates& sample, const CachedNode& best,
                          const UnschedulablePod* waiting);

// Starts a trial if the pod was refused on a sample and fits some node. After a search has found
// nothing, the next looks only at the nodes that `versions` shows to have changed since. Returns
// the work that it has done, in visits to nodes.
std::size_t Steer(const RoomContext& context, UnschedulablePod& waiting,
                  const NodeTable::Versions& versions);
// Steers the pod, and returns whether it may yet be bound without victims.
bool MayFitOutsideTheSample(const RoomContext& context, UnschedulablePod& waiting);

// Decides whose turn it is to be steered. Not thread-safe; the Cache owns it and guards it.
class SteeringQueue {
 public:
  // Gives the pod a turn before the pods that have been waiting, if it needs a whole search.
  void Add(const std::string& uid);
  // Gives each of `pods` a turn, in their order, unless the previous sweep is still going on.
  void StartSweep(const NodeTable& nodes, std::span<UnschedulablePod* const> pods);
  // Does a few milliseconds of work, since it runs under the cache's lock. Call it often.
  void Work(const RoomContext& context, UnschedulablePods& pods);

 private:
  std::deque<std::string> urgent_;
  std::set<std::string> is_urgent_;
  std::deque<std::string> sweep_;  // The rest of one pass over all waiting pods.
  // As at the sweep's start. Room that appears later must first be offered to its first pods.
  NodeTable::Versions swept_;
};

}  // namespace berth::extender
