// `top`: the room in each node, NUMA node and disk.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/shared/snapshot.h"

namespace berth::cli {

// One resource in one pool.
struct Gauge {
  Resource resource;
  Unit unit = Unit::kCount;
  Amount physical = 0;
  Amount capacity = 0;  // What pods could request if there were no load.
  Amount requested = 0;
  Amount external = 0;
  Amount unreserved = 0;
  // Load takes room only once it exceeds what the node holds back anyway, so this can be more than
  // capacity less requests and load. Negative where the pool is overbooked.
  Amount room = 0;
};

struct PoolView {
  Scope scope = Scope::kNode;
  const NumaNode* numa = nullptr;
  const Disk* disk = nullptr;
  bool cordoned = false;
  std::vector<Gauge> gauges;

  bool InService() const { return disk == nullptr || (disk->healthy && !cordoned); }
};

// The pointers are into the cluster.
struct NodeView {
  struct Problem {
    std::string word;  // For the list of nodes: "stale".
    std::string detail;
  };
  const NodeInfo* node_info = nullptr;
  std::vector<Problem> problems;
  std::vector<PoolView> pools;  // The whole node comes first.

  // Of the whole node; all zero if it has none.
  Gauge Whole(Resource resource) const;
};

struct NodeFilter {
  std::vector<std::string> names;  // Empty for all.
  Requirements labels;
  std::optional<Resource> fullest_first;  // Otherwise by name.
};

// A name that is no node's is an error.
absl::StatusOr<std::vector<NodeView>> ViewNodes(const ClusterSnapshot& cluster,
                                                const NodeFilter& filter);

struct TopStyle {
  bool wide = false;      // Every figure, and nothing cut to fit 80 columns.
  bool terminal = false;  // Bars of block characters; otherwise ASCII.
  bool colour = false;
};

// A line for each resource of each pool.
std::string PoolsAsText(const std::vector<NodeView>& nodes, const TopStyle& style);
// A line for each node, and their total.
std::string NodesAsText(const std::vector<NodeView>& nodes, const TopStyle& style);
std::string TopAsJson(const std::vector<NodeView>& nodes);

}  // namespace berth::cli
