#include "extender/cache/node_choice.h"

#include <algorithm>
#include <numeric>

namespace berth::extender {
namespace {

// With this limit, the sampler stops once it has found as many nodes as a sample of the scheduler
// has.
constexpr std::size_t kOneSample = Candidates::kSmallestSample / NodeSampler::kOversampling + 1;

}  // namespace

NodeChoice::NodeChoice(const NodeTable& nodes, const UnboundPods& unbound, const PendingPod& pod,
                       std::span<const std::string_view> candidates, Clock::time_point now)
    : nodes_(nodes),
      unbound_(unbound),
      pod_(pod),
      candidates_(candidates),
      now_(now),
      volume_contests_(unbound.AnyContestByVolume(now)) {}

std::optional<double> NodeChoice::Try(const CachedNode& node, std::size_t at) {
  const Rating rating = node.Rate(pod_);
  if (rating.refusal) {
    result_.refused.push_back({at, *rating.refusal});
    return std::nullopt;
  }
  // A pod that awaits a volume cannot afford a refused bind. So it gets no contested node at all,
  // and no other pod gets a node that it contests.
  const auto contest =
      pod_.awaits_volume || volume_contests_ ? unbound_.Contest(node, pod_, now_) : std::nullopt;
  if (contest && (pod_.awaits_volume || contest->by_volume)) {
    any_skipped_ = true;
    return std::nullopt;
  }
  return rating.score;
}

void NodeChoice::ChooseShortlist(NodeSampler& sampler, std::size_t limit) {
  const auto try_node = [&](std::size_t at) -> std::optional<NodeSampler::Suitability> {
    const CachedNode& node = nodes_.Get(candidates_[at]);
    const std::optional<double> score = Try(node, at);
    if (!score) return std::nullopt;
    // Reading the zone costs a cache miss, and without a limit the sampler does not use it.
    return NodeSampler::Suitability{*score, limit == 0 ? std::string_view() : node.zone(),
                                    node.softly_tainted()};
  };
  for (const NodeSampler::Choice& choice : sampler.Shortlist(candidates_, limit, try_node))
    result_.passed.push_back(choice.position);
}

void NodeChoice::ChooseOne(NodeSampler& sampler, const Preferences& preferences) {
  std::vector<std::size_t> positions(candidates_.size());
  std::iota(positions.begin(), positions.end(), 0);
  if (preferences.indifferent()) {
    ChooseOneOf(sampler, positions);
  } else {
    std::vector<float> scores;
    scores.reserve(candidates_.size());
    for (const std::string_view name : candidates_)
      scores.push_back(preferences.Of(nodes_.IdOf(name)));
    const auto score_at = [&](std::size_t at) { return scores[at]; };
    std::ranges::stable_sort(positions, std::greater<>(), score_at);
    for (auto first = positions.begin(); first != positions.end() && result_.passed.empty();) {
      const auto last = std::ranges::upper_bound(first, positions.end(), scores[*first],
                                                 std::greater<>(), score_at);
      ChooseOneOf(sampler, {std::exchange(first, last), last});
    }
  }
  if (result_.passed.empty() && last_resort_) result_.passed = {*last_resort_};
}

void NodeChoice::ChooseOneOf(NodeSampler& sampler, std::span<const std::size_t> positions) {
  std::vector<std::string_view> names;
  names.reserve(positions.size());
  for (const std::size_t at : positions) names.push_back(candidates_[at]);
  const auto try_node = [&](std::size_t index) -> std::optional<NodeSampler::Suitability> {
    const CachedNode& node = nodes_.Get(names[index]);
    std::optional<double> score = Try(node, positions[index]);
    if (!score) return std::nullopt;
    // The next pod of a burst must see the previous ones, or all would go to the same node.
    std::optional<Node> ledger;
    if (unbound_.ChargeContestants(node, pod_, /*only_by_volume=*/false, now_, ledger) && ledger) {
      const Rating beside = Rate(*ledger, *pod_.demand, nodes_.policy(), nodes_.volumes());
      if (beside.refusal) {
        if (!last_resort_) last_resort_ = positions[index];
        return std::nullopt;
      }
      // Taking room that is held for another pod stays a last resort.
      score = node.IsCompromise(pod_) ? std::min(*score, beside.score) : beside.score;
    }
    return NodeSampler::Suitability{*score};
  };
  const std::vector<NodeSampler::Choice> best = sampler.Shortlist(names, kOneSample, try_node);
  if (!best.empty()) result_.passed = {positions[best.front().position]};
}

std::optional<Clock::time_point> NodeChoice::AvoidContestedNodes(Clock::duration patience) {
  std::vector<std::size_t> uncontested;
  for (std::size_t i = 0; i < result_.passed.size(); ++i) {
    const std::size_t at = result_.passed[i];
    const auto contest = i < UnboundPods::kContestedNodes
                             ? unbound_.Contest(nodes_.Get(candidates_[at]), pod_, now_)
                             : std::nullopt;
    if (!contest) {
      uncontested.push_back(at);
    } else if (now_ < contest->latest + patience) {
      return contest->latest + patience;
    }
  }
  if (!uncontested.empty()) result_.passed = std::move(uncontested);
  return std::nullopt;
}

}  // namespace berth::extender
