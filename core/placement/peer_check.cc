#include "core/placement/peer_check.h"

#include <algorithm>
#include <climits>

namespace berth {

DomainSums CountForSpread(const ClusterIndex& index, const SpreadConstraint& constraint,
                          absl::FunctionRef<bool(ClusterIndex::Spot)> counts) {
  DomainSums sums(index, constraint.topology_key);
  index.ForEachPod(constraint.pods, [&](const PodTraits&, ClusterIndex::Spots spots) {
    for (const ClusterIndex::Spot spot : spots) {
      if (!spot.terminating && counts(spot)) sums.Add(spot.node, 1);
    }
  });
  return sums;
}

PeerCheck::PeerCheck(const ClusterIndex& index, const PodTraits& pod, const NodeRules& rules,
                     std::span<const SpreadConstraint> spread) {
  if (pod.relations != nullptr && !pod.relations->affinity.empty()) CountAffinity(index, pod);
  CountConflicts(index, pod);
  if (std::ranges::any_of(spread, &SpreadConstraint::required))
    CountSpread(index, pod, *index.MatchesOf(rules), spread);
}

void PeerCheck::CountAffinity(const ClusterIndex& index, const PodTraits& pod) {
  const std::vector<PodTerm>& terms = pod.relations->affinity;
  // Only a pod that matches every term satisfies any of them.
  const auto matches_all = [&](const PodTraits& other) {
    return std::ranges::all_of(terms,
                               [&](const PodTerm& term) { return other.Matches(term.pods); });
  };
  for (const PodTerm& term : terms) wanted_.emplace_back(index, term.topology_key);
  bool any_found = false;
  index.ForEachPod(terms.front().pods, [&](const PodTraits& other, ClusterIndex::Spots spots) {
    if (!matches_all(other)) return;
    for (DomainSums& sums : wanted_) {
      for (const ClusterIndex::Spot spot : spots) {
        if (spot.nominated) continue;
        sums.Add(spot.node, 1);
        any_found |= sums.HasLabel(spot.node);
      }
    }
  });
  // The first of a group of pods that want each other may go anywhere.
  const bool unsure =
      std::ranges::any_of(terms, [](const PodTerm& term) { return term.pods.too_wide; });
  any_domain_will_do_ = (!any_found || unsure) && matches_all(pod);
}

void PeerCheck::CountConflicts(const ClusterIndex& index, const PodTraits& pod) {
  const auto repel = [&](const PodTerm& term, ClusterIndex::Spots spots) {
    if (term.pods.too_wide || !index.IsLabel(term.topology_key)) return;
    DomainSums& sums =
        repelled_.try_emplace(term.topology_key, index, term.topology_key).first->second;
    for (const ClusterIndex::Spot spot : spots) {
      if (!spot.nominated) {
        sums.Add(spot.node, 1);
      } else if (sums.HasLabel(spot.node)) {
        taken_[spot.node] = BrokenRule::kPodAntiAffinity;
      }
    }
  };
  static const PodRelations none;
  const PodRelations& own = pod.relations != nullptr ? *pod.relations : none;
  for (const PodTerm& term : own.anti_affinity) {
    index.ForEachPod(term.pods,
                     [&](const PodTraits&, ClusterIndex::Spots spots) { repel(term, spots); });
  }
  index.ForEachRelated(pod, [&](const PodRelations& other, ClusterIndex::Spots spots) {
    for (const PodTerm& term : other.anti_affinity) {
      if (pod.Matches(term.pods)) repel(term, spots);
    }
    const auto conflict = [](const HostPort& a, const HostPort& b) { return a.ConflictsWith(b); };
    if (std::ranges::find_first_of(own.host_ports, other.host_ports, conflict) ==
        own.host_ports.end()) {
      return;
    }
    for (const ClusterIndex::Spot spot : spots) taken_[spot.node] = BrokenRule::kHostPort;
  });
}

void PeerCheck::CountSpread(const ClusterIndex& index, const PodTraits& pod,
                            const NodeMatches& matches, std::span<const SpreadConstraint> spread) {
  // A node that lacks the label of one constraint counts for none of them.
  std::vector<bool> labelled(index.node_limit(), true);
  for (const SpreadConstraint& constraint : spread) {
    if (!constraint.required) continue;
    const std::shared_ptr<const Domains> domains = index.DomainsOf(constraint.topology_key);
    for (std::size_t node = 0; node < labelled.size(); ++node) {
      if (domains->of_node[node] == Domains::kNone) labelled[node] = false;
    }
  }
  for (const SpreadConstraint& constraint : spread) {
    if (!constraint.required) continue;
    const auto counts = [&](std::size_t node) {
      return labelled[node] && CountsFor(constraint, matches.of_node[node]);
    };
    DomainSums sums = CountForSpread(index, constraint, [&](ClusterIndex::Spot spot) {
      return !spot.nominated && counts(spot.node);
    });
    std::vector<bool> present(sums.domains().count + 1);
    int fewest = INT_MAX;
    for (std::size_t node = 0; node < labelled.size(); ++node) {
      if (!counts(node)) continue;
      present[sums.domains().of_node[node]] = true;
      fewest = std::min(fewest, sums.At(node));
    }
    if (std::count(present.begin(), present.end(), true) < constraint.min_domains) fewest = 0;
    const int itself = pod.Matches(constraint.pods) ? 1 : 0;
    spread_.push_back({std::move(sums), fewest + constraint.max_skew - itself});
  }
}

std::optional<BrokenRule> PeerCheck::Check(std::size_t node) const {
  if (const auto taken = taken_.find(node); taken != taken_.end()) return taken->second;
  for (const Spread& spread : spread_) {
    if (!spread.counts.HasLabel(node) || spread.counts.At(node) > spread.most)
      return BrokenRule::kSpread;
  }
  for (const DomainSums& wanted : wanted_) {
    if (!wanted.HasLabel(node) || (wanted.At(node) == 0 && !any_domain_will_do_))
      return BrokenRule::kPodAffinity;
  }
  for (const auto& [key, repelled] : repelled_) {
    if (repelled.At(node) > 0) return BrokenRule::kPodAntiAffinity;
  }
  return std::nullopt;
}

}  // namespace berth
