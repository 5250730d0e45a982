// The state of a cluster at one moment, as `top`, `explain` and `plan` see it.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/input/inventory.h"
#include "cli/shared/volume_rules.h"
#include "core/placement/make_room.h"
#include "core/placement/peer_check.h"

namespace berth::cli {

// One node: its Kubernetes object, and its pools.
struct NodeInfo {
  kube::NodeObject object;

  Node node;  // The node's pools, with its bound pods charged.
  // Absent if the node has no report, or if the command ignores the age of reports.
  std::optional<std::chrono::seconds> report_age;
  std::vector<std::size_t> pods;  // The positions of its bound pods in ClusterSnapshot::pods.
  // The room that the extender holds here for pods that are not bound. It is not charged to `node`.
  std::vector<Hold> holds;
};

// What trying a pod on a node gives: its score if it fits, Berth's refusal, or the text of a rule
// of kube-scheduler that keeps it off the node.
using Score = double;
using FilterResult = std::variant<Score, Refusal, std::string_view>;

// How many nodes gave one result.
struct CountedResult {
  FilterResult result;
  int nodes = 0;
};
// Returns one line for each reason among `results`, the most common first.
std::vector<std::string> DescribeRefusals(std::span<const CountedResult> results,
                                          const Demand& demand);

// Owns all its nodes and pods. Const methods are thread-safe.
struct ClusterSnapshot {
  Policy policy;
  Volumes volumes;
  DisruptionBudgets budgets;
  VolumeRules volume_rules;
  std::map<std::string, ResourceQuota> quotas;  // By "namespace/name".
  std::vector<NodeInfo> nodes;                  // Sorted by name.
  std::vector<PodInfo> pods;
  // Where each of `pods` is charged. It is empty for a pod that is not bound to one of `nodes`.
  std::vector<Placement> placements;

  // Returns null if no node has this name.
  const NodeInfo* FindNode(const std::string& name) const;

  // The nodes to try for the pod: all of them, unless it has an `only_node`.
  std::span<const NodeInfo> NodesFor(const PodInfo& entry) const;

  // Returns the unit that the configuration gives the resource, or else the one in the node's
  // report. If neither gives one, the resource is a plain count.
  Unit UnitOf(Resource resource, const NodeInfo& info) const;

  // Makes kube-scheduler's checks and then the extender's, in the order in which a cluster makes
  // them. The rules about other pods are left out unless `peers` is given; see Peers::CheckFor().
  FilterResult Filter(const NodeInfo& info, const PodInfo& entry,
                      const PeerCheck* peers = nullptr) const;
  // Makes only the checks that are not about room: taints, selectors, volumes and other pods.
  std::optional<std::string_view> FilterByRules(const NodeInfo& info, const PodInfo& entry,
                                                const PeerCheck* peers = nullptr) const;
  // Makes only the checks about room, on a node that is charged as `node` is.
  FilterResult FilterByRoom(const Node& node, const NodeFacts& facts, const Demand& demand) const;

  // The node's pools as `pod` finds them, with the holds that keep it out charged.
  Node LedgerFor(const NodeInfo& info, const kube::Pod& pod) const;
  // Whether the pod for which room is held is on the node, and so takes the room itself.
  bool IsOn(const NodeInfo& info, const Hold& hold) const;

  // Tries the pod on each of NodesFor(), and returns one line for each reason, the most common
  // first. An example is "2 node(s) had no NUMA node with room for 4 cpu".
  std::vector<std::string> CountRefusals(const PodInfo& entry,
                                         const PeerCheck* peers = nullptr) const;
};

// Charges each bound pod to its node. If `now` is given, reports that are older than the
// configuration's `staleAfter` count as stale; otherwise none does.
ClusterSnapshot BuildSnapshot(Inventory::Contents contents, const Config& config,
                              std::optional<kube::WallTime> now, Notes& notes);

// Words a hold, as in "4 cpu, 8 GiB memory on NUMA node 0, for the successor of shop/db-0".
std::string DescribeHold(const Hold& hold, const ClusterSnapshot& cluster, const NodeInfo& info);

// Writes an age as "45s", "7m" or "3h".
std::string FormatAge(std::chrono::seconds age);

}  // namespace berth::cli
