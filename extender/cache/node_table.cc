#include "extender/cache/node_table.h"

namespace berth::extender {

namespace {

// Returns whether the map has changed. Most updates of an object are to fields that are not kept.
template <typename T>
bool SetOrErase(std::map<std::string, T>& map, const std::string& key, std::optional<T> value) {
  if (!value) return map.erase(key) != 0;
  const auto known = map.find(key);
  if (known != map.end() && known->second == *value) return false;
  map[key] = *std::move(value);
  return true;
}

}  // namespace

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
    if (free_ids_.empty()) {
      free_ids_.push_back(by_id_.size());
      by_id_.emplace_back();
    }
    auto node =
        std::make_unique<CachedNode>(std::string(name), free_ids_.back(), policy_, volumes_);
    free_ids_.pop_back();
    by_id_[node->id()] = node.get();
    const std::string_view key = node->name();
    found = nodes_.emplace(key, std::move(node)).first;
  }
  CachedNode& node = *found->second;
  if (change(node)) changes_.nodes.insert(node.name());
  if (!node.empty()) return;
  changes_.nodes.erase(node.name());
  free_ids_.push_back(node.id());
  by_id_[node.id()] = &unknown_;
  nodes_.erase(found);
}

void NodeTable::EditAll(absl::FunctionRef<bool(CachedNode&)> change) {
  // Edit() may erase the node, so the iterator moves on first.
  for (auto next = nodes_.begin(); next != nodes_.end();) Edit((next++)->first, change);
}

void NodeTable::SetVolume(const std::string& name, std::optional<Volume> volume) {
  if (SetOrErase(volumes_.volumes, name, std::move(volume)))
    volumes_edited_ = changes_.volumes = true;
}

void NodeTable::SetClaim(const std::string& key, std::optional<Claim> claim) {
  if (!SetOrErase(volumes_.claims, key, std::move(claim))) return;
  changes_.volumes = true;
  edited_claims_.insert(key);
}

void NodeTable::Refresh(Clock::time_point stale_before) {
  const bool volumes_edited = std::exchange(volumes_edited_, false);
  const std::set<std::string> claims = std::exchange(edited_claims_, {});
  const auto is_affected = [&](const std::string& claim) {
    return volumes_edited || claims.contains(claim);
  };
  for (const auto& [name, node] : nodes_) {
    // A report that goes stale can make room too, because its outside load is then ignored.
    bool changed = node->ExpireReportBefore(stale_before);
    if (volumes_edited || !claims.empty()) changed |= node->NoteVolumesChanged(is_affected);
    if (changed) changes_.nodes.insert(node->name());
  }
}

}  // namespace berth::extender
