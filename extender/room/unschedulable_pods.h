// The pods that the watch shows unbound. For those that the scheduler has found unschedulable, it
// also keeps what Berth has tried so far to make room for them.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "extender/cache/cached_pod.h"
#include "extender/room/wrong_guesses.h"
#include "kube/objects/pod_node_rules.h"

namespace berth::extender {

// A pod that the scheduler has found unschedulable.
struct UnschedulablePod {
  struct NodeAt {
    std::string node;
    Clock::time_point at;
  };
  // When a search for room is next due. Each fruitless search doubles the pause, up to 8 s.
  struct Retry {
    Clock::time_point due;
    int fruitless = 0;
    void Postpone(Clock::time_point now) {
      due = now + std::chrono::seconds(1 << std::min(fruitless++, 3));
    }
  };
  // One preemption, from the choice of victims to the end of its hold.
  struct Round {
    Clock::time_point started;  // When this replica began to look after it.
    bool killed = false;        // Some victim has begun to terminate.
    int superiors = 0;  // How many pods and holds of higher priority the node had at its start.
  };

  PendingPod pod;
  kube::SchedulingNeeds needs;
  Clock::time_point since;

  // What the scheduler has shown of the nodes that the pod can use. See eligibility.h.
  struct RunningTrial : NodeAt {
    bool nominates = false;
    bool nomination_seen = false;  // The watch shows the node as the pod's nomination.
    int nominations_lost = 0;      // How often the scheduler has cleared it.
  };
  std::optional<RunningTrial> trial;
  std::optional<NodeAt> confirmed;
  WrongGuesses wrong_guesses;
  bool was_nominated = false;  // By Berth.

  // What the latest fruitless search for a node has covered. See steering.h.
  struct Steering {
    std::uint64_t seen_version = 0;  // Of the NodeTable.
    bool blocked = false;            // The whole search has to be repeated at `retry`.
    bool too_soon = false;           // As in NodeSearch.
    Retry retry;
  };
  Steering steering;

  bool proposed_for = false;  // The scheduler has called the preempt verb for it.
  Retry preemption;
  std::optional<Round> round;
  int failed_rounds = 0;           // Rounds whose victims died without the pod being bound.
  Clock::time_point paused_until;  // No round starts before this.
  bool folders_go = true;          // As in RoomSearch.
  // When a preemption was first put off for a pod whose NUMA node was not known.
  std::optional<Clock::time_point> awaits_kubelet_since;
  bool told_no_victims = false;
  bool nomination_idle = false;  // Its withdrawal has been asked for.

  Retry collection;
  bool collects = false;
};

// Not thread-safe; the Cache owns it and guards it.
class UnschedulablePods {
 public:
  // `listing` is as in CachedPod.
  void See(const std::string& uid, std::uint32_t listing) { listings_[uid] = listing; }
  // Adds the pod, or updates its entry.
  UnschedulablePod& Wait(PendingPod pod, kube::SchedulingNeeds needs, Clock::time_point since);
  void Forget(const std::string& uid);
  void ForgetUnlisted(std::uint32_t listing);
  // Berth makes room only for the pods of schedulers that call it. The others would ignore a hold.
  // The exception is that spare pods also yield to the default scheduler's pods.
  void NoteScheduler(const std::string& name) { schedulers_.insert(name); }

  bool Contains(const std::string& uid) const { return listings_.contains(uid); }
  UnschedulablePod* Find(const std::string& uid);
  // The pods of Berth's schedulers, and of the one called `also`: the highest priority first, and
  // then the oldest.
  std::vector<UnschedulablePod*> InOrder(std::optional<std::string_view> also = std::nullopt);

 private:
  absl::flat_hash_map<std::string, std::uint32_t> listings_;
  std::map<std::string, UnschedulablePod> pods_;
  std::set<std::string> schedulers_;
};

}  // namespace berth::extender
