// Every node that the extender knows, by name, and the cluster's local volumes and claims.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "extender/cache/cached_node.h"

namespace berth::extender {

// The table creates a node when something first mentions its name, and forgets it when nothing does
// any more. It also remembers on which nodes room may have appeared, so that waiting pods are tried
// only there. Not thread-safe; the Cache owns it and guards it.
class NodeTable {
 public:
  static constexpr std::uint32_t kNoId = UINT32_MAX;

  explicit NodeTable(Policy policy) : policy_(std::move(policy)) {}
  NodeTable(const NodeTable&) = delete;

  const Policy& policy() const { return policy_; }
  const Volumes& volumes() const { return volumes_; }

  // The result is valid until the table next changes. For a name that is not known, it is an empty
  // node whose id is kNoId.
  const CachedNode& Get(std::string_view name) const;
  // The same by id, which must be below id_limit().
  const CachedNode& Get(std::size_t id) const { return *by_id_[id]; }
  std::size_t id_limit() const { return by_id_.size(); }
  void ForEach(absl::FunctionRef<void(const CachedNode&)> visit) const;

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
  const Policy policy_;
  Volumes volumes_;
  // What has changed since the last Refresh().
  bool volumes_edited_ = false;
  std::set<std::string> edited_claims_;
  const CachedNode unknown_{"", kNoId, policy_, volumes_};
  // Each key points into its node's own name.
  absl::flat_hash_map<std::string_view, std::unique_ptr<CachedNode>> nodes_;
  std::vector<const CachedNode*> by_id_;  // A free id points to `unknown_`.
  std::vector<std::uint32_t> free_ids_;
  Changes changes_;
};

}  // namespace berth::extender
