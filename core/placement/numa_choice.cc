#include "core/placement/numa_choice.h"

#include <tuple>

namespace berth {
namespace {

// Bounds the work on a report that lists very many NUMA nodes.
constexpr std::size_t kMostSeeds = 64;

// There and back, since firmware need not be symmetric.
Amount Distance(const Report& report, int a, int b) {
  const auto one_way = [&](int from, int to) -> Amount {
    const std::vector<int>& row = report.numa_nodes[from].distances;
    return to < std::ssize(row) ? std::max(row[to], 1) : 20;
  };
  return one_way(a, b) + one_way(b, a);
}

// Volumes come first: scratch disks can still be chosen to suit, and volumes cannot.
std::pair<int, int> LocalDisks(const Node& node, const NearDisks& disks,
                               const CandidateList& numa) {
  int volumes = 0;
  for (const int index : disks.volumes) volumes += IsLocal(node.disk(index), numa);
  int scratch = 0;
  for (const Candidate& disk : disks.scratch) {
    scratch += IsLocal(node.disk(disk.index), numa);
  }
  return {volumes, std::min(scratch, static_cast<int>(disks.scratch_count))};
}

}  // namespace

bool IsLocal(const DiskTraits& disk, const CandidateList& numa) {
  for (const int index : disk.numa) {
    for (const Candidate& candidate : numa) {
      if (candidate.index == index) return true;
    }
  }
  return false;
}

CandidateList ChooseNumaNodes(const Node& node, const CandidateList& candidates, std::size_t count,
                              const NearDisks& disks) {
  if (candidates.size() <= count) return candidates;

  absl::InlinedVector<std::pair<int, int>, 8> own_disks;
  if (count > 1) {
    for (const Candidate& numa : candidates) own_disks.push_back(LocalDisks(node, disks, {numa}));
  }
  CandidateList best;
  std::tuple<std::pair<int, int>, Amount, double> best_merit;
  absl::InlinedVector<Amount, 8> to_set;  // Each candidate's distance to the set; -1 once in it.
  const std::size_t seeds =
      count == 1 ? candidates.size() : std::min(candidates.size(), kMostSeeds);
  for (std::size_t seed = 0; seed < seeds; ++seed) {
    CandidateList set = {candidates[seed]};
    Amount distance = 0;
    double score = candidates[seed].score;
    if (count > 1) to_set.assign(candidates.size(), 0);
    for (std::size_t last = seed; set.size() < count;) {
      to_set[last] = -1;
      std::size_t next = last;
      for (std::size_t at = 0; at < candidates.size(); ++at) {
        if (to_set[at] < 0) continue;
        to_set[at] += Distance(node.report(), candidates[last].index, candidates[at].index);
        if (next == last || to_set[at] < to_set[next] ||
            (to_set[at] == to_set[next] && own_disks[at] > own_disks[next])) {
          next = at;
        }
      }
      distance += to_set[next];
      score += candidates[next].score;
      set.push_back(candidates[next]);
      last = next;
    }
    const auto merit = std::tuple(LocalDisks(node, disks, set), -distance, score);
    if (best.empty() || merit > best_merit) {
      best = std::move(set);
      best_merit = merit;
    }
  }
  return best;
}

double Closeness(const Report& report, const CandidateList& numa) {
  if (numa.size() < 2) return 1;
  Amount nearest = kUnlimited;
  for (int other = 0; other < std::ssize(report.numa_nodes); ++other) {
    if (other != numa[0].index) nearest = std::min(nearest, Distance(report, numa[0].index, other));
  }
  Amount total = 0;
  Amount pairs = 0;
  for (std::size_t a = 0; a < numa.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b, ++pairs) {
      total += Distance(report, numa[a].index, numa[b].index);
    }
  }
  return std::min(1.0, static_cast<double>(nearest * pairs) / static_cast<double>(total));
}

}  // namespace berth
