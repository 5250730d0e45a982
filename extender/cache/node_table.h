// Every node that the extender knows, by name, and the cluster's local volumes and claims.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/placement/cluster_index.h"
#include "core/placement/pod_mix.h"
#include "core/placement/room_bound.h"
#include "extender/cache/cached_node.h"

namespace berth::extender {

// The table creates a node when something first mentions its name, and forgets it when nothing does
// any more. It also remembers on which nodes room may have appeared, so that waiting pods are tried
// only there. Not thread-safe; the Cache owns it and guards it.
class NodeTable {
 public:
  static constexpr std::uint32_t kNoId = UINT32_MAX;

  explicit NodeTable(Policy policy);
  NodeTable(const NodeTable&) = delete;

  const Policy& policy() const { return policy_; }
  const Volumes& volumes() const { return volumes_; }

  // The result is valid until the table next changes. For a name that is not known, it is an empty
  // node whose id is kNoId.
  const CachedNode& Get(std::string_view name) const;
  // The same by id, which must be below id_limit().
  const CachedNode& Get(std::size_t id) const { return by_id_[id] ? *by_id_[id] : unknown_; }
  std::size_t id_limit() const { return by_id_.size(); }
  std::uint32_t IdOf(std::string_view name) const;
  // How many Node objects there are.
  std::size_t node_count() const { return node_count_; }
  void ForEach(absl::FunctionRef<void(const CachedNode&)> visit) const;

  // What a pass over the whole cluster needs of each node. The summaries lie side by side in
  // memory, and the nodes do not.
  struct Summary {
    explicit Summary(const CachedNode& node);
    // The first resource of which the Node's allocatable has too little left for the pod.
    std::optional<Resource> Lacks(const Demand& demand) const;

    RoomBound bound;
    bool exists = false;
    std::int32_t lowest_priority = INT32_MAX;  // Of all its pods.
    absl::InlinedVector<Amounts::Entry, 6> unrequested;
  };
  const Summary& SummaryOf(std::size_t id) const {
    std::optional<Summary>& summary = summaries_[id];
    if (!summary) summary.emplace(Get(id));
    return *summary;
  }
  // A node's version rises to the table's with each change that may let another pod run there.
  struct Versions {
    std::uint64_t latest = 1;
    std::vector<std::uint64_t> by_id;
  };
  const Versions& versions() const { return versions_; }
  // It has the bound pods. UnboundPods adds those whose node is as good as settled.
  const ClusterIndex& index() const { return index_; }
  ClusterIndex& index() { return index_; }

  // Node objects and bound pods are changed only through these four, which keep the index in step.
  void PutNode(const kube::NodeObject& object, Clock::time_point now);
  void RemoveNode(std::string_view name);
  void PutPod(std::string_view node, CachedPod pod);
  void RemovePods(std::string_view node, absl::FunctionRef<bool(const CachedPod&)> which);
  // Works out anew which pods are common in the cluster, for scoring.
  void LearnPodMix();

  // Changes one node, or each node. `change` returns whether it may have made room.
  void Edit(std::string_view name, absl::FunctionRef<bool(CachedNode&)> change);
  void EditAll(absl::FunctionRef<bool(CachedNode&)> change);
  // Each stores an object, or removes it if given none. The nodes take the change into account at
  // the next Refresh().
  void SetVolume(const std::string& name, std::optional<Volume> volume);
  void SetClaim(const std::string& key, std::optional<Claim> claim);

  // Marks the reports that were written before `stale_before` as stale, and drops the ledgers that
  // depend on volumes which have changed.
  void Refresh(Clock::time_point stale_before);

  // What may have made room since the previous call.
  struct Changes {
    std::set<std::string> nodes;
    bool volumes = false;
  };
  Changes TakeChanges() { return std::exchange(changes_, {}); }

 private:
  void NoteChange(const CachedNode& node);
  void Count(const CachedPod& pod, std::uint32_t node);
  void Uncount(const CachedPod& pod, std::uint32_t node);

  Policy policy_;  // Only its mix ever changes.
  Volumes volumes_;
  // What has changed since the last Refresh().
  bool volumes_edited_ = false;
  std::set<std::string> edited_claims_;
  const CachedNode unknown_{"", kNoId, policy_, volumes_};
  // Each key points into its node's own name.
  absl::flat_hash_map<std::string_view, std::uint32_t> ids_;
  std::vector<std::unique_ptr<CachedNode>> by_id_;  // A free id has null.
  std::vector<std::uint32_t> free_ids_;
  std::size_t node_count_ = 0;
  Changes changes_;
  mutable std::vector<std::optional<Summary>> summaries_;
  Versions versions_;
  ClusterIndex index_;
  PodMixLearner learner_;
  bool has_news_for_learner_ = false;
};

}  // namespace berth::extender
