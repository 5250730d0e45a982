#include "extender/cache/hold_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

namespace berth::extender {
namespace {

// Saved times are whole seconds, and each replica knows the API server's clock to about a second.
constexpr std::chrono::seconds kClockError{2};

}  // namespace

HoldTable::HoldTable(NodeTable& nodes)
    : nodes_(nodes), writer_(fmt::format("{:08x}", std::random_device()())) {}

void HoldTable::Put(const std::string& node, Hold hold) {
  const auto known = entries_.find(hold.uid);
  if (known != entries_.end() && known->second.node != node) Remove(hold.uid);
  entries_[hold.uid] = {node};
  unsaved_.insert(node);
  nodes_.Edit(node, [&](CachedNode& cached) { return cached.PutHold(std::move(hold)); });
}

void HoldTable::Remove(const std::string& uid) {
  const auto entry = entries_.extract(uid);
  if (!entry) return;
  unsaved_.insert(entry.mapped().node);
  nodes_.Edit(entry.mapped().node, [&](CachedNode& node) { return node.RemoveHold(entry.key()); });
}

void HoldTable::RemoveIf(absl::FunctionRef<bool(const CachedNode&, const Hold&)> which) {
  std::vector<std::string> uids;
  ForEach([&](const CachedNode& node, const Hold& hold) {
    if (which(node, hold)) uids.push_back(hold.uid);
  });
  for (const std::string& uid : uids) Remove(uid);
}

std::optional<HoldTable::Found> HoldTable::Find(const std::string& uid) const {
  const auto entry = entries_.find(uid);
  if (entry == entries_.end()) return std::nullopt;
  const CachedNode& node = nodes_.Get(entry->second.node);
  return Found{node, *node.FindHold(uid)};
}

void HoldTable::ForEach(absl::FunctionRef<void(const CachedNode&, const Hold&)> visit) const {
  for (const auto& [uid, entry] : entries_) {
    const CachedNode& node = nodes_.Get(entry.node);
    visit(node, *node.FindHold(uid));
  }
}

void HoldTable::Import(const std::string& node, kube::StoredHolds stored) {
  const bool was_unsaved = unsaved_.contains(node);
  std::set<std::string> listed;
  for (Hold& hold : stored.holds) {
    const std::string uid = *listed.insert(hold.uid).first;
    const std::optional<Found> known = Find(uid);
    if (stored.writer == writer_ || (known && known->hold.since > hold.since + kClockError))
      continue;
    Put(node, std::move(hold));
    entries_.at(uid).imported = true;
  }

  std::set<std::string> held;
  for (const Hold& hold : nodes_.Get(node).holds()) held.insert(hold.uid);
  std::erase_if(held, [&](const std::string& uid) {
    const bool ended = entries_.at(uid).imported && !listed.contains(uid);
    if (ended) Remove(uid);
    return ended;
  });

  if (listed.empty()) {
    stored_.erase(node);
  } else {
    stored_.insert(node);
  }
  if (was_unsaved || held != listed) {
    unsaved_.insert(node);
  } else {
    unsaved_.erase(node);
  }
}

std::set<std::string> HoldTable::TakeUnsaved() {
  std::erase_if(unsaved_, [this](const std::string& node) {
    return nodes_.Get(node).holds().empty() && !stored_.contains(node);
  });
  return std::exchange(unsaved_, {});
}

}  // namespace berth::extender
