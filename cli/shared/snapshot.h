// The model of a cluster that all three commands work on.
#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "cli/input/inventory.h"
#include "core/placement/place.h"

namespace berth::cli {

struct NodeInfo {
  kube::NodeObject object;

  Node node;                                       // With its bound pods charged.
  std::optional<std::chrono::seconds> report_age;  // None if it has no report, or ages are ignored.
};

// The score of a fit, a refusal over room, or the scheduler's own objection.
using Score = double;
using FilterResult = std::variant<Score, Refusal, std::string_view>;

// Const methods are thread-safe.
struct ClusterSnapshot {
  Policy policy;
  Volumes volumes;
  // The storage classes that had a free local volume at the start, and so make none on demand.
  std::set<std::string> static_classes;
  std::vector<NodeInfo> nodes;  // In name order.
  std::vector<PodInfo> pods;
  // Where each of `pods` is charged; empty for one that is on none of `nodes`.
  std::vector<Placement> placements;

  const NodeInfo* FindNode(const std::string& name) const;

  // As the policy or the info's report has it; a count if neither says.
  Unit UnitOf(Resource resource, const NodeInfo& info) const;

  // The scheduler's checks and then the extender's, in the order in which a cluster makes them.
  FilterResult Filter(const NodeInfo& info, const Demand& demand, const NodeRules& rules) const;
  // The same by room alone.
  FilterResult FilterByRoom(const NodeInfo& info, const Demand& demand) const;

  // "2 node(s) had no NUMA node with 4 cpu free" and the like, the most common first.
  std::vector<std::string> CountRefusals(const Demand& demand, const NodeRules& rules) const;
};

// Reports go stale only if `now` is given.
ClusterSnapshot BuildSnapshot(Inventory::Contents contents, const Config& config,
                              std::optional<kube::WallTime> now, Notes& notes);

// Whether outside load takes room on this node, or only lowers its score.
inline bool LoadRefuses(const Report& report) {
  return !report.load_only_scores && report.mode != Mode::kObserve;
}

// "45s", "7m", "3h".
std::string FormatAge(std::chrono::seconds age);

// "a, b, c and 7 more".
std::string NameSome(const std::vector<std::string>& names);

}  // namespace berth::cli
