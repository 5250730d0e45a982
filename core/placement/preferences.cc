#include "core/placement/preferences.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "core/placement/peer_check.h"

namespace berth {
namespace {

// The weights of kube-scheduler's plugins. Each plugin's own score is from 0 to 1 here.
constexpr float kTaintWeight = 3;
constexpr float kNodeAffinityWeight = 2;
constexpr float kPodAffinityWeight = 2;
constexpr float kTopologySpreadWeight = 2;

// kube-scheduler weighs a spread constraint by the number of domains that it has sampled, and by
// default it samples no more nodes than this.
constexpr std::uint32_t kMostSampledDomains = 500;
// The share of the spread score by which a node may fall short of the best.
constexpr float kSpreadTolerance = 0.05F;

// The lowest and highest of `values` on the nodes that the pod may use. Negative ones can be left
// out.
std::pair<float, float> RangeOf(std::span<const float> values, const NodeMatches& matches,
                                bool with_negative) {
  float least = std::numeric_limits<float>::max();
  float most = std::numeric_limits<float>::lowest();
  for (std::size_t node = 0; node < values.size(); ++node) {
    if (!matches.of_node[node].allowed() || (values[node] < 0 && !with_negative)) continue;
    least = std::min(least, values[node]);
    most = std::max(most, values[node]);
  }
  return {least, most};
}

}  // namespace

Preferences::Preferences(const ClusterIndex& index, const PodTraits& pod, const NodeRules& rules,
                         std::span<const SpreadConstraint> spread,
                         const std::optional<PodSelector>& siblings) {
  const std::shared_ptr<const NodeMatches> matches = index.MatchesOf(rules);
  ScoreNodeRules(*matches);
  ScorePodAffinity(index, pod, *matches);
  std::vector<SpreadConstraint> soft;
  std::ranges::copy_if(spread, std::back_inserter(soft), std::not_fn(&SpreadConstraint::required));
  if (spread.empty() && siblings) {
    soft = {{.pods = *siblings, .topology_key = "kubernetes.io/hostname", .max_skew = 3},
            {.pods = *siblings, .topology_key = "topology.kubernetes.io/zone", .max_skew = 5}};
  }
  if (!soft.empty()) ScoreSpread(index, *matches, soft, /*needs_every_label=*/!spread.empty());
  for (std::size_t node = 0; node < scores_.size(); ++node) {
    if (!matches->of_node[node].allowed()) scores_[node] = -1;
  }
}

void Preferences::ScoreNodeRules(const NodeMatches& matches) {
  if (matches.most_soft_taints == 0 && matches.most_weight == 0) return;
  const float per_taint = kTaintWeight / static_cast<float>(std::max(matches.most_soft_taints, 1));
  const float per_weight =
      kNodeAffinityWeight / static_cast<float>(std::max(matches.most_weight, 1));
  scores_.reserve(matches.of_node.size());
  for (const NodeMatches::Match& match : matches.of_node) {
    scores_.push_back(kTaintWeight - per_taint * static_cast<float>(match.soft_taints) +
                      per_weight * static_cast<float>(match.weight));
  }
}

void Preferences::ScorePodAffinity(const ClusterIndex& index, const PodTraits& pod,
                                   const NodeMatches& matches) {
  std::map<std::string, DomainSums> by_key;
  const auto add = [&](const PodTerm& term, ClusterIndex::Spots spots, int weight) {
    complete_ &= !term.pods.too_wide;
    if (term.pods.too_wide || !index.IsLabel(term.topology_key)) return;
    DomainSums& sums =
        by_key.try_emplace(term.topology_key, index, term.topology_key).first->second;
    for (const ClusterIndex::Spot spot : spots) sums.Add(spot.node, weight);
  };
  if (pod.relations != nullptr) {
    for (const PodTerm& term : pod.relations->preferred) {
      index.ForEachPod(term.pods, [&](const PodTraits&, ClusterIndex::Spots spots) {
        add(term, spots, term.weight);
      });
    }
  }
  index.ForEachRelated(pod, [&](const PodRelations& other, ClusterIndex::Spots spots) {
    for (const PodTerm& term : other.preferred) {
      if (pod.Matches(term.pods)) add(term, spots, term.weight);
    }
    // This is kube-scheduler's default hardPodAffinityWeight.
    for (const PodTerm& term : other.affinity) {
      if (pod.Matches(term.pods)) add(term, spots, 1);
    }
  });
  if (by_key.empty()) return;

  std::vector<float> sums(index.node_limit());
  for (const auto& [key, weights] : by_key) {
    for (std::size_t node = 0; node < sums.size(); ++node)
      sums[node] += static_cast<float>(weights.At(node));
  }
  const auto [least, most] = RangeOf(sums, matches, /*with_negative=*/true);
  if (most <= least) return;
  scores_.resize(sums.size());
  for (std::size_t node = 0; node < sums.size(); ++node)
    scores_[node] += kPodAffinityWeight * (sums[node] - least) / (most - least);
}

void Preferences::ScoreSpread(const ClusterIndex& index, const NodeMatches& matches,
                              std::span<const SpreadConstraint> constraints,
                              bool needs_every_label) {
  // Lower is better. A node that lacks a label which it needs is marked by a negative figure.
  std::vector<float> crowding(index.node_limit());
  float heaviest_pod = 0;
  for (const SpreadConstraint& constraint : constraints) {
    const DomainSums counts = CountForSpread(index, constraint, [&](ClusterIndex::Spot spot) {
      return CountsFor(constraint, matches.of_node[spot.node]);
    });
    const float per_pod =
        std::log(static_cast<float>(std::min(counts.domains().count, kMostSampledDomains) + 2));
    heaviest_pod = std::max(heaviest_pod, per_pod);
    const auto base = static_cast<float>(constraint.max_skew - 1);
    const float unlabelled = needs_every_label ? -std::numeric_limits<float>::infinity() : 0;
    for (std::size_t node = 0; node < crowding.size(); ++node) {
      crowding[node] +=
          counts.HasLabel(node) ? base + per_pod * static_cast<float>(counts.At(node)) : unlabelled;
    }
  }
  const auto [least, most] = RangeOf(crowding, matches, /*with_negative=*/false);
  if (most < least) return;
  const float scale = kTopologySpreadWeight / std::max(most, 1.0F);
  scores_.resize(crowding.size());
  for (std::size_t node = 0; node < crowding.size(); ++node) {
    if (crowding[node] >= 0)
      scores_[node] += kTopologySpreadWeight - scale * (crowding[node] - least);
  }
  // Among hundreds of replicas, one more in a zone does not matter. One more on a node always does.
  if (most > least)
    tolerance_ = std::min(kSpreadTolerance * kTopologySpreadWeight, 0.9F * heaviest_pod * scale);
}

}  // namespace berth
