// What the code that makes room works on. All of it belongs to the Cache, whose lock the caller
// holds. That code does no I/O: it changes holds, and leaves notices for the controllers to act on.
#pragma once

#include "extender/cache/answers.h"
#include "extender/cache/hold_table.h"
#include "extender/cache/service_selectors.h"
#include "extender/cache/unbound_pods.h"
#include "extender/room/unschedulable_pods.h"

namespace berth::extender {

struct RoomContext {
  const NodeTable& nodes;
  UnboundPods& unbound;
  HoldTable& holds;
  const DisruptionBudgets& budgets;
  bool budgets_known = false;
  const ServiceSelectors& services;
  std::vector<Notice>& notices;
  std::vector<std::string>& trials;  // The UIDs of the pods for which the Steerer has work.
  Clock::time_point now;
  bool lends = false;  // See Cache::Lends().

  void Notify(Notice::Kind kind, const PendingPod& pod, std::string message = "",
              std::size_t victims = 0, std::size_t spare_victims = 0) const {
    notices.push_back(
        {kind, pod.ns, pod.name, pod.uid, std::move(message), victims, spare_victims});
  }
  RoomSearch SearchFor(const UnschedulablePod& waiting, RoomSearch::Means means) const {
    return {.request = {*waiting.pod.demand, nodes.policy(), nodes.volumes()},
            .identity = waiting.pod.Identity(),
            .means = means,
            .affinity = waiting.needs.affinity,
            .folders_go = waiting.folders_go};
  }
  // The scheduler may leave Berth out for some pods, and then preempts for them by itself.
  bool WasAskedAbout(const UnschedulablePod& waiting) const {
    return waiting.proposed_for || unbound.FindCandidates(waiting.pod.uid) != nullptr;
  }
  bool IsBeingBound(const UnschedulablePod& waiting) const {
    return unbound.IsBeingBound(waiting.pod.uid, now);
  }
};

// "NUMA node 1, disk /mnt/a of worker-3", or only the node's name for a pod that needs no pool.
std::string DescribeRoom(const CachedNode& node, const Placement& placement);

}  // namespace berth::extender
