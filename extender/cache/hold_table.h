// All the holds that this replica knows, by the UID of their pod, and which of them are still to be
// saved. The holds themselves are kept on their nodes.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "extender/cache/node_table.h"
#include "kube/objects/holds.h"

namespace berth::extender {

// A pod has at most one hold. The leader saves each node's holds in its NodeBerth, and the other
// replicas import them from there. Not thread-safe; the Cache owns it and guards it.
class HoldTable {
 public:
  // Valid until a node next changes.
  struct Found {
    const CachedNode& node;
    const Hold& hold;
  };

  // `nodes` must outlive this object.
  explicit HoldTable(NodeTable& nodes);
  HoldTable(const HoldTable&) = delete;

  // Identifies this run of the extender in what it saves.
  const std::string& writer() const { return writer_; }

  // Replaces any hold with the same UID, on any node.
  void Put(const std::string& node, Hold hold);
  void Remove(const std::string& uid);
  void RemoveIf(absl::FunctionRef<bool(const CachedNode&, const Hold&)> which);
  std::optional<Found> Find(const std::string& uid) const;
  void ForEach(absl::FunctionRef<void(const CachedNode&, const Hold&)> visit) const;

  // Takes in what the NodeBerth of `node` now says.
  void Import(const std::string& node, kube::StoredHolds stored);
  // The nodes whose NodeBerths have come to differ from their holds since the previous call.
  std::set<std::string> TakeUnsaved();

 private:
  struct Entry {
    std::string node;
    bool imported = false;  // It ends when the replica that made it says so.
  };

  NodeTable& nodes_;
  const std::string writer_;
  std::map<std::string, Entry> entries_;
  std::set<std::string> stored_;  // The nodes whose NodeBerths list any hold.
  std::set<std::string> unsaved_;
};

}  // namespace berth::extender
