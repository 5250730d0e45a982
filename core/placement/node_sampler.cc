#include "core/placement/node_sampler.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "absl/container/flat_hash_set.h"

namespace berth {
namespace {

struct FittingNode {
  std::size_t position = 0;
  NodeSampler::Suitability suitability;
};

// A step that visits each of `count` positions once. Being near the golden section, it scatters any
// run of visits evenly over the list, in which the nodes of one zone or pool are often neighbours.
std::size_t GoldenStep(std::size_t count) {
  std::size_t step = count * 618 / 1000 + 1;
  while (std::gcd(step, count) != 1) ++step;
  return step;
}

// Cuts `nodes`, which are sorted by score, down to `limit` by drawing from each zone in turn. The
// nodes that remain keep their order.
void DrawFromEachZone(std::vector<FittingNode>& nodes, std::size_t limit) {
  std::map<std::pair<std::string_view, bool>, std::size_t> seen;
  std::vector<std::pair<std::size_t, std::size_t>> turns;  // Rank in its zone, then overall rank.
  turns.reserve(nodes.size());
  for (const FittingNode& node : nodes) {
    turns.emplace_back(seen[{node.suitability.zone, node.suitability.softly_tainted}]++,
                       turns.size());
  }
  auto order = turns;
  std::nth_element(order.begin(), order.begin() + limit, order.end());
  std::size_t kept = 0;
  for (const auto& turn : turns) {
    if (turn < order[limit]) nodes[kept++] = nodes[turn.second];
  }
  nodes.resize(kept);
}

// Nodes that tie stay in the order in which they were tried, so that favourites remain favourites.
// Only the first place goes by position, which makes `plan`'s answer easy to predict.
void SortBestFirst(std::vector<FittingNode>& nodes) {
  if (nodes.empty()) return;
  std::stable_sort(nodes.begin(), nodes.end(), [](const FittingNode& a, const FittingNode& b) {
    return a.suitability.score > b.suitability.score;
  });
  auto first = nodes.begin();
  for (auto at = first; at != nodes.end() && at->suitability.score == first->suitability.score;
       ++at) {
    if (at->position < first->position) first = at;
  }
  std::rotate(nodes.begin(), first, first + 1);
}

}  // namespace

std::optional<std::size_t> SchedulerSample::Best(
    std::size_t count, absl::FunctionRef<bool(std::size_t)> passes,
    absl::FunctionRef<std::optional<double>(std::size_t)> score_of) {
  std::optional<std::size_t> best;
  double best_score = 0;
  // Returns whether the pod fits.
  const auto visit = [&](std::size_t at) {
    const std::optional<double> score = score_of(at);
    if (score && (!best || *score > best_score || (*score == best_score && at < *best))) {
      best = at;
      best_score = *score;
    }
    return score.has_value();
  };
  const auto after = [count](std::size_t at) { return at + 1 < count ? at + 1 : 0; };

  std::size_t left = count;
  if (next_ >= count) next_ = 0;
  for (std::size_t passed = 0; left > 0 && passed < size_; --left, next_ = after(next_)) {
    if (visit(next_) || passes(next_)) ++passed;
  }
  if (best) return best;
  for (std::size_t at = next_; left > 0; --left, at = after(at)) visit(at);
  return best;
}

std::vector<std::size_t> NodeSampler::FindFavourites(
    std::span<const std::string_view> candidates) const {
  std::vector<std::size_t> positions;
  positions.reserve(favourites_.size());
  for (const Favourite& favourite : favourites_) {
    if (favourite.position >= candidates.size() || candidates[favourite.position] != favourite.name)
      break;
    positions.push_back(favourite.position);
  }
  if (positions.size() == favourites_.size()) {
    std::sort(positions.begin(), positions.end());
    return positions;
  }
  // The list has changed, so every name in it has to be looked at.
  positions.clear();
  absl::flat_hash_set<std::string_view> names(favourites_.size());
  for (const Favourite& favourite : favourites_) names.insert(favourite.name);
  for (std::size_t position = 0; position < candidates.size(); ++position) {
    if (names.contains(candidates[position])) positions.push_back(position);
  }
  return positions;
}

std::vector<NodeSampler::Choice> NodeSampler::Shortlist(
    std::span<const std::string_view> candidates, std::size_t limit, TryNode try_node) {
  const std::size_t count = candidates.size();
  const std::size_t enough = limit == 0 ? count : limit * kOversampling;
  std::vector<FittingNode> fitting;
  fitting.reserve(std::min(enough, count));
  std::vector<bool> tried(count);
  bool any_untainted = false;
  const auto visit = [&](std::size_t position) {
    if (tried[position]) return;
    tried[position] = true;
    if (const std::optional<Suitability> suitability = try_node(position)) {
      fitting.push_back({position, *suitability});
      any_untainted |= !suitability->softly_tainted;
    }
  };

  if (enough < count) {
    for (const std::size_t position : FindFavourites(candidates)) visit(position);
  }
  const std::size_t step = GoldenStep(count);
  std::size_t cursor = cursor_;
  for (std::size_t steps = 0; steps < count && (fitting.size() < enough || !any_untainted);
       ++steps) {
    cursor = (cursor + step) % count;
    visit(cursor);
  }
  if (++searches_ % pods_per_sample_ == 0) cursor_ = cursor;

  SortBestFirst(fitting);
  if (limit != 0 && fitting.size() > limit) {
    DrawFromEachZone(fitting, limit);
    favourites_.resize(limit);
    for (std::size_t i = 0; i < limit; ++i) {
      favourites_[i].name = candidates[fitting[i].position];
      favourites_[i].position = fitting[i].position;
    }
  }
  std::vector<Choice> shortlist;
  shortlist.reserve(fitting.size());
  for (const FittingNode& node : fitting)
    shortlist.push_back({node.position, node.suitability.score});
  return shortlist;
}

}  // namespace berth
