// The pods that filter refused everywhere. The scheduler cannot tell when they come to fit.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "extender/cluster.h"

namespace berth::extender {

// Not thread-safe.
class WaitingPods {
 public:
  // Only room on one of `refused`, or on a node that joins later, is news: the scheduler has ruled
  // out the others by itself, and wakes the pod by itself when that changes.
  void Add(const Cluster& cluster, const Applicant& pod, std::span<const std::string_view> refused,
           std::string_view nominated);
  // For a pod that may have been refused before this process began. Room anywhere is news.
  void Adopt(const Applicant& pod);
  void Remove(const std::string& uid) { pods_.erase(uid); }
  // Forgets the pods that the scheduler would have tried again by now, if it still wanted to.
  void Expire(Clock::time_point now);

  // Whether some pod has come to fit `node`. That ends its wait, unless the node is one that has
  // joined: the scheduler may yet rule that out.
  bool TakeFitting(const CachedNode& node);
  // If the pod's victims have just gone from its nominated node, as the scheduler sees it: by when
  // their scratch space and their pages should have left that node's report too.
  std::optional<Clock::time_point> VictimsRoomDue(const std::string& uid,
                                                  Clock::time_point now) const;

  std::size_t size() const { return pods_.size(); }
  bool AnyHasClaims() const;

 private:
  struct Waiter {
    Applicant pod;
    Clock::time_point since;
    bool anywhere = false;
    std::vector<bool> refused;     // By node id.
    std::set<std::uint32_t> told;  // Ids of nodes that have joined, and were news once.
    std::optional<Clock::time_point> victims_room_due;
  };
  std::map<std::string, Waiter> pods_;  // By UID.
};

}  // namespace berth::extender
