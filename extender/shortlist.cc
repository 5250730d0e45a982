#include "extender/shortlist.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "absl/container/flat_hash_set.h"

namespace berth::extender {
namespace {

using Passed = Selection::Passed;

// A step that visits each of `count` positions once, and scatters any run of visits evenly.
std::size_t ScatteringStep(std::size_t count) {
  std::size_t step = count * 618 / 1000 + 1;
  while (std::gcd(step, count) != 1) ++step;
  return step;
}

// Keeps each zone's best, then each zone's second best, and so on. The order stays. A zone's softly
// tainted nodes count as another zone, so that the scheduler can prefer the rest.
void KeepAcrossZones(std::vector<Passed>& passed, std::size_t limit) {
  std::map<std::pair<std::string_view, bool>, std::size_t> seen;
  std::vector<std::pair<std::size_t, std::size_t>> turns;  // Rank in its zone, then overall.
  turns.reserve(passed.size());
  for (const Passed& entry : passed) {
    turns.emplace_back(seen[{entry.node->zone(), entry.node->softly_tainted()}]++, turns.size());
  }
  auto order = turns;
  std::nth_element(order.begin(), order.begin() + limit, order.end());
  std::size_t kept = 0;
  for (const auto& turn : turns) {
    if (turn < order[limit]) passed[kept++] = passed[turn.second];
  }
  passed.resize(kept);
}

}  // namespace

Selection Shortlist::Select(const Cluster& cluster, const Applicant& pod,
                            std::span<const std::string_view> candidates, std::size_t limit,
                            absl::FunctionRef<bool(const CachedNode&)> shuns) {
  Selection selection;
  const std::size_t count = candidates.size();
  const std::size_t enough = limit == 0 ? count : limit * kChoice;
  std::vector<bool> visited(count);
  bool any_untainted = false;
  const auto visit = [&](std::size_t at) {
    if (visited[at]) return;
    visited[at] = true;
    const CachedNode& node = cluster.node(candidates[at]);
    const Rating rating = node.Rate(pod);
    if (rating.refusal) {
      selection.refused.push_back({at, *rating.refusal});
    } else if (!shuns(node)) {
      selection.passed.push_back({at, &node, rating.score});
      any_untainted |= !node.softly_tainted();
    }
  };

  if (enough < count) {
    const absl::flat_hash_set<std::string_view> favourites(favourites_.begin(), favourites_.end());
    for (std::size_t at = 0; at < count; ++at) {
      if (favourites.contains(candidates[at])) visit(at);
    }
  }
  const std::size_t step = ScatteringStep(count);
  for (std::size_t tried = 0; tried < count && (selection.passed.size() < enough || !any_untainted);
       ++tried) {
    cursor_ = (cursor_ + step) % count;
    visit(cursor_);
  }

  std::vector<Passed>& passed = selection.passed;
  std::stable_sort(passed.begin(), passed.end(),
                   [](const Passed& a, const Passed& b) { return a.score > b.score; });
  if (limit == 0 || passed.size() <= limit) return selection;
  KeepAcrossZones(passed, limit);
  favourites_.resize(limit);
  for (std::size_t i = 0; i < limit; ++i) favourites_[i] = candidates[passed[i].at];
  return selection;
}

}  // namespace berth::extender
