#include "extender/cache/node_table.h"

namespace berth::extender {

const CachedNode& NodeTable::Get(std::string_view name) const {
  const auto found = nodes_.find(name);
  return found == nodes_.end() ? unknown_ : *found->second;
}

void NodeTable::ForEach(absl::FunctionRef<void(const CachedNode&)> visit) const {
  for (const auto& [name, node] : nodes_) visit(*node);
}

void NodeTable::Edit(std::string_view name, absl::FunctionRef<bool(CachedNode&)> change) {
  auto found = nodes_.find(name);
  if (found == nodes_.end()) {
    if (free_ids_.empty()) free_ids_.push_back(nodes_.size());
    auto node =
        std::make_unique<CachedNode>(std::string(name), free_ids_.back(), policy_, volumes_);
    free_ids_.pop_back();
    const std::string_view key = node->name();
    found = nodes_.emplace(key, std::move(node)).first;
  }
  CachedNode& node = *found->second;
  if (change(node)) changes_.nodes.insert(node.name());
  if (!node.empty()) return;
  changes_.nodes.erase(node.name());
  free_ids_.push_back(node.id());
  nodes_.erase(found);
}

void NodeTable::EditAll(absl::FunctionRef<bool(CachedNode&)> change) {
  // Edit() may erase the node, so the iterator moves on first.
  for (auto next = nodes_.begin(); next != nodes_.end();) Edit((next++)->first, change);
}

Volumes& NodeTable::EditVolumes() {
  volumes_edited_ = changes_.volumes = true;
  return volumes_;
}

void NodeTable::Refresh(Clock::time_point stale_before) {
  const bool volumes_edited = std::exchange(volumes_edited_, false);
  for (const auto& [name, node] : nodes_) {
    // A report that goes stale can make room too, because its outside load is then ignored.
    bool changed = node->ExpireReportBefore(stale_before);
    if (volumes_edited) changed |= node->NoteVolumesChanged();
    if (changed) changes_.nodes.insert(node->name());
  }
}

}  // namespace berth::extender
