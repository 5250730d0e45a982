// Places one waiting pod after another, as kube-scheduler and the extender would together.
#pragma once

#include "cli/plan/plan.h"
#include "cli/plan/refusal_counter.h"
#include "cli/shared/peers.h"
#include "cli/shared/quotas.h"
#include "cli/shared/victims.h"
#include "core/placement/node_sampler.h"
#include "core/placement/pod_mix.h"
#include "core/placement/room_bound.h"

namespace berth::cli {

// It keeps a reference to `cluster`, and charges the pods to it. Each pod must be one of the
// cluster's own. Not thread-safe.
class Planner {
 public:
  Planner(ClusterSnapshot& cluster, bool preempt);

  Planned Place(PodInfo& listed);

  // Returns the whole pod as Place() would judge it now. It is valid until the next call of either.
  PodInfo& Prepare(PodInfo& listed);

  const Peers& peers() const { return peers_; }
  QuotaLedger& quotas() { return quotas_; }

 private:
  // The extender learns on a timer. Here it is after every pod at first, while each pod is news,
  // and later after this many.
  static constexpr std::size_t kMostPodsPerLearning = 100;

  void Learn();
  bool HasClaimsAlready(const PodInfo& replica);
  bool IsRefusedLikeTheLast(const PodInfo& listed);
  Planned Decide(const PodInfo& entry);
  Planned Preempt(const PodInfo& entry, const PeerCheck& peers, std::string reason);
  std::string WhyNowhere(const PodInfo& entry, const std::vector<std::string>& reasons) const;
  std::optional<std::size_t> BestNode(const PodInfo& entry, const PeerCheck* peers);
  std::vector<const kube::Pod*> Clear(const RoomPlan& room, std::int32_t priority);
  Planned Bind(const kube::Pod& pod, std::size_t node, Placement placement);

  ClusterSnapshot& cluster_;
  const bool preempt_;
  bool any_spare_pods_ =
      false;  // Some were bound at the start. They yield even without `preempt_`.
  ReplicaExpander expander_;
  Peers peers_;
  QuotaLedger quotas_;
  RefusalCounter refusals_;
  // The previous pod and its reason, if it was refused.
  const PodInfo* just_refused_ = nullptr;
  std::string last_reason_;
  // For each template, the ordinals of the replicas that have claims in the input.
  std::map<const PodTemplate*, std::set<std::string>> claimed_ordinals_;
  std::set<std::string> held_for_;  // The UIDs for which room was held at the start.
  PodMixLearner learner_;
  std::vector<const Node*> learned_from_;
  std::size_t bound_ = 0;  // How many pods have been placed.
  std::size_t learn_at_ = 0;
  SchedulerSample sample_;
  NodeSampler sampler_{/*pods_per_sample=*/8};
  std::vector<std::string_view> names_;
  std::vector<RoomBound> bounds_;
  std::vector<std::size_t> holding_;  // The nodes that had holds at the start.
};

}  // namespace berth::cli
