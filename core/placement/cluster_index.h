// Answers two questions about a whole cluster in microseconds: where are the pods that a selector
// matches, and what do each node's labels and taints mean for a pod. PeerCheck and Preferences are
// built on it. Nodes are known by small numbers, which the owner of the index chooses.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "core/model/node_rules.h"
#include "core/model/pod_traits.h"

namespace berth {

// The nodes that have the same value of one label form a domain, such as a zone.
struct Domains {
  static constexpr std::uint32_t kNone = 0;  // For a node without the label.

  std::vector<std::uint32_t> of_node;  // From 1 to `count`, or kNone.
  std::uint32_t count = 0;
};

// What one pod's NodeRules say about each node.
struct NodeMatches {
  struct Match {
    bool selected = false;             // It matches the pod's selector and required node affinity.
    std::optional<BrokenRule> barred;  // The taint or the cordon that keeps the pod away.
    int soft_taints = 0;  // Its PreferNoSchedule taints that the pod does not tolerate.
    int weight = 0;       // The sum of the preferred node affinity terms that it matches.

    bool allowed() const { return selected && !barred; }
  };
  std::vector<Match> of_node;
  // The highest figures among the allowed nodes.
  int most_soft_taints = 0;
  int most_weight = 0;
};

// Not thread-safe. Const methods fill caches.
class ClusterIndex {
 public:
  // Where one pod is.
  struct Spot {
    std::uint32_t node : 30 = 0;
    std::uint32_t terminating : 1 = 0;
    std::uint32_t nominated : 1 = 0;  // The pod is not bound, and may yet go elsewhere.
    bool operator==(const Spot&) const = default;
  };
  using Spots = std::span<const Spot>;
  // Returns nothing for a number that no Node has at the moment.
  using NodeLookup = std::function<std::optional<NodeTraits>(std::size_t node)>;

  explicit ClusterIndex(NodeLookup lookup) : lookup_(std::move(lookup)) {}

  // Call this when a node has come or gone, or its labels or taints have changed. Every node's
  // number must be below `node_limit`. `labels` are those that the node has now.
  void NodesChanged(std::size_t node_limit, const Labels& labels = {});
  // Pods are grouped by the addresses of their traits and of their relations, so replicas should
  // share both. `traits` must stay where it is until the pod is removed.
  void AddPod(const PodTraits& traits, Spot spot);
  void RemovePod(const PodTraits& traits, Spot spot);

  std::size_t node_limit() const { return node_limit_; }
  // How many different relations the pods have.
  std::size_t relations_count() const { return by_relations_.size(); }
  // False if no node has ever had this label. A pod can make up any number of topology keys.
  bool IsLabel(const std::string& key) const { return label_keys_.contains(key); }
  std::shared_ptr<const Domains> DomainsOf(const std::string& label) const;
  std::shared_ptr<const NodeMatches> MatchesOf(const NodeRules& rules) const;

  // Visits the pods that `selector` matches, a group of replicas at a time.
  void ForEachPod(const PodSelector& selector,
                  absl::FunctionRef<void(const PodTraits&, Spots)> visit) const;
  // Visits the relations of the pods that may have a term about `pod`, or a host port in common
  // with it. It visits a few others too.
  void ForEachRelated(const PodTraits& pod,
                      absl::FunctionRef<void(const PodRelations&, Spots)> visit) const;

 private:
  struct Group {
    // A Bloom filter. For traits, it has the pods' labels, namespace and controller. For relations,
    // it has what a pod must have for any of the terms to match it.
    std::uint64_t features = 0;
    bool has_ports = false;
    absl::InlinedVector<Spot, 4> spots;
  };

  NodeLookup lookup_;
  std::size_t node_limit_ = 0;
  absl::flat_hash_set<std::string> label_keys_;
  absl::flat_hash_map<const PodTraits*, Group> by_traits_;
  absl::flat_hash_map<const PodRelations*, Group> by_relations_;
  mutable std::vector<std::pair<std::string, std::shared_ptr<const Domains>>> domains_;
  mutable std::vector<std::pair<NodeRules, std::shared_ptr<const NodeMatches>>> matches_;
};

// A sum for each domain of one label.
class DomainSums {
 public:
  DomainSums(const ClusterIndex& index, const std::string& label)
      : domains_(index.DomainsOf(label)), sums_(domains_->count + 1) {}

  const Domains& domains() const { return *domains_; }
  bool HasLabel(std::size_t node) const { return domains_->of_node[node] != Domains::kNone; }
  // A node without the label adds nothing, and its sum is 0.
  void Add(std::size_t node, int amount) {
    if (HasLabel(node)) sums_[domains_->of_node[node]] += amount;
  }

  int At(std::size_t node) const { return sums_[domains_->of_node[node]]; }

 private:
  std::shared_ptr<const Domains> domains_;
  std::vector<int> sums_;
};

}  // namespace berth
