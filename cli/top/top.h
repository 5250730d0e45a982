// Works out and formats the answer of `top`: the room in each node, NUMA node and disk.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/shared/snapshot.h"

namespace berth::cli {

// The figures for one resource in one pool.
struct Gauge {
  Resource resource;
  Unit unit = Unit::kCount;
  Amount physical = 0;
  Amount capacity = 0;  // What pods could request if there were no load.
  Amount requested = 0;
  Amount external = 0;
  Amount unreserved = 0;
  // What a further pod could request; negative if the pool is overbooked. It can be more than the
  // capacity less the requests and the load, because load first uses up what the node holds back
  // from pods anyway. It is never more than the whole node has.
  Amount room = 0;
  bool assumed = false;  // `physical` is a default for this kind of disk.
  bool closed = false;   // No new pod gets any, whatever `room` says.
};

// One pool. `numa` is set for a NUMA node, `disk` for a disk, and neither for the whole node.
struct PoolView {
  Scope scope = Scope::kNode;
  const NumaNode* numa = nullptr;
  const Disk* disk = nullptr;
  bool cordoned = false;
  std::vector<Gauge> gauges;
};

// One node. All its pointers point into the ClusterSnapshot, which must outlive it.
struct NodeView {
  struct Problem {
    std::string word;  // A word or two for the list of nodes, such as "stale".
    std::string detail;
  };
  struct Held {
    const Hold* hold = nullptr;
    std::string text;
  };
  struct Exclusive {
    const kube::Pod* pod = nullptr;
    const ExclusiveCpus* cpus = nullptr;
  };
  struct Reclaimed {
    const kube::Pod* pod = nullptr;
    const Reclaim* reclaim = nullptr;
  };

  const NodeInfo* node_info = nullptr;
  int spare_pods = 0;
  std::vector<Reclaimed> reclaimed;
  std::vector<Exclusive> exclusive;
  std::vector<Held> holds;
  std::vector<Problem> problems;
  std::vector<PoolView> pools;  // The whole node comes first.

  // The whole node's gauge for `resource`. All its figures are 0 if the node does not have that
  // resource.
  Gauge Whole(Resource resource) const;
  bool Lends() const { return spare_pods > 0 || node_info->node.Reports(kSpareCpu); }
};

struct NodeFilter {
  std::vector<std::string> names;  // Empty for all.
  Requirements labels;
  // Sorts the nodes by how full this resource is. If it is absent, they are sorted by name.
  std::optional<Resource> fullest_first;
};

// Returns a view of each node that `filter` selects. It is an error if the filter names a node that
// does not exist.
absl::StatusOr<std::vector<NodeView>> ViewNodes(const ClusterSnapshot& cluster,
                                                const NodeFilter& filter);

struct TopStyle {
  bool wide = false;      // Show every figure, and do not shorten anything to fit 80 columns.
  bool terminal = false;  // Draw bars with block characters instead of ASCII.
  bool colour = false;
};

// What a table's first two columns call a resource and a disk.
std::string ResourceLabel(Resource resource, const TopStyle& style);
std::string DiskLabel(const Disk& disk, const TopStyle& style);

// Such as "CPUs 4-7", or "CPUs 4-7 (outside load: 0.3)".
std::string ExclusiveLabel(const ExclusiveCpus& exclusive);

// Writes one line for each resource of each pool.
std::string PoolsAsText(const std::vector<NodeView>& nodes, const TopStyle& style);
// Writes one line for each node, and one for their total.
std::string NodesAsText(const std::vector<NodeView>& nodes, const TopStyle& style);
std::string TopAsJson(const std::vector<NodeView>& nodes);

}  // namespace berth::cli
