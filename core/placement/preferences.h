// Scores every node of a cluster by what a pod prefers, with the weights that kube-scheduler gives
// to the same things: PreferNoSchedule taints, preferred node affinity, preferred pod affinity and
// anti-affinity (the pod's own, and other pods' about it), and soft topology spread.
//
// kube-scheduler scores nothing when filter returns one node, and it only ever scores its sample.
#pragma once

#include "core/placement/cluster_index.h"

namespace berth {

// A view of one pod at one moment. The pod itself must not be in the index.
class Preferences {
 public:
  // Is indifferent.
  Preferences() = default;
  // If `spread` is empty, the pods that `siblings` selects are spread over nodes and zones, as
  // kube-scheduler does for the pods of a Deployment, a StatefulSet or a Service.
  Preferences(const ClusterIndex& index, const PodTraits& pod, const NodeRules& rules,
              std::span<const SpreadConstraint> spread, const std::optional<PodSelector>& siblings);

  // Whether every node has the same score.
  bool indifferent() const { return scores_.empty(); }
  // Higher is better. A node that is not known, or that the pod may not use, scores lowest.
  float Of(std::size_t node) const {
    return indifferent() ? 0 : node < scores_.size() ? scores_[node] : -1;
  }
  // A node whose score is higher by no more than this is not worth another scheduling attempt.
  float tolerance() const { return tolerance_; }
  // False if the pod has a preference that Berth cannot evaluate, and has left out.
  bool complete() const { return complete_; }

 private:
  void ScoreNodeRules(const NodeMatches& matches);
  void ScorePodAffinity(const ClusterIndex& index, const PodTraits& pod,
                        const NodeMatches& matches);
  void ScoreSpread(const ClusterIndex& index, const NodeMatches& matches,
                   std::span<const SpreadConstraint> constraints, bool needs_every_label);

  std::vector<float> scores_;
  float tolerance_ = 1e-4F;
  bool complete_ = true;
};

}  // namespace berth
