// Predicts kube-scheduler's verdict on the hard rules that depend on other pods: required pod
// affinity and anti-affinity, topology spread constraints with DoNotSchedule, and host ports.
#pragma once

#include <map>

#include "core/placement/cluster_index.h"

namespace berth {

// A view of one pod at one moment. The pod itself must not be in the index. A term whose selector
// is `too_wide` keeps the pod off no node. As in kube-scheduler, a pod that is only nominated keeps
// others off its own node, and has no effect beyond it.
class PeerCheck {
 public:
  PeerCheck(const ClusterIndex& index, const PodTraits& pod, const NodeRules& rules,
            std::span<const SpreadConstraint> spread);

  // Returns the first rule that keeps the pod off the node, or nothing.
  std::optional<BrokenRule> Check(std::size_t node) const;
  // Whether no rule bears on the pod, so that Check() passes every node.
  bool empty() const {
    return wanted_.empty() && repelled_.empty() && taken_.empty() && spread_.empty();
  }

 private:
  struct Spread {
    DomainSums counts;
    int most = 0;  // The most matching pods that a domain may have before this pod comes.
  };

  void CountAffinity(const ClusterIndex& index, const PodTraits& pod);
  void CountConflicts(const ClusterIndex& index, const PodTraits& pod);
  void CountSpread(const ClusterIndex& index, const PodTraits& pod, const NodeMatches& matches,
                   std::span<const SpreadConstraint> spread);

  std::vector<DomainSums> wanted_;  // For each term of the pod's affinity.
  bool any_domain_will_do_ = false;
  std::map<std::string, DomainSums> repelled_;  // By topology key.
  std::map<std::size_t, BrokenRule> taken_;     // By node.
  std::vector<Spread> spread_;
};

// How many pods that `constraint` selects each domain has. As in kube-scheduler, terminating pods
// do not count, and neither do pods on the spots for which `counts` is false.
DomainSums CountForSpread(const ClusterIndex& index, const SpreadConstraint& constraint,
                          absl::FunctionRef<bool(ClusterIndex::Spot)> counts);
// Whether the node counts for `constraint`, by its nodeAffinityPolicy and nodeTaintsPolicy.
inline bool CountsFor(const SpreadConstraint& constraint, const NodeMatches::Match& node) {
  return (node.selected || !constraint.honor_affinity) &&
         (!node.barred || !constraint.honor_taints);
}

}  // namespace berth
