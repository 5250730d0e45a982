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

NodeTable::Summary::Summary(const CachedNode& node) : bound(node.Ledger()), exists(node.exists()) {
  for (const CachedPod& pod : node.pods())
    lowest_priority = std::min(lowest_priority, pod.demand->priority);
  for (const Amounts::Entry& entry : node.facts().allocatable) {
    const Account* account = FindResource(node.Ledger().whole(), entry.resource);
    unrequested.push_back({entry.resource, entry.amount - account->requested});
  }
}

std::optional<Resource> NodeTable::Summary::Lacks(const Demand& demand) const {
  const Amounts::Entry* pods = FindResource(unrequested, kPods);
  if (pods != nullptr && pods->amount < 1) return kPods;
  for (const Amounts::Entry& request : demand.requests) {
    const Amounts::Entry* left = FindResource(unrequested, request.resource);
    if (left == nullptr || left->amount < request.amount) return request.resource;
  }
  return std::nullopt;
}

NodeTable::NodeTable(Policy policy)
    : policy_(std::move(policy)), index_([this](std::size_t id) {
        const CachedNode& node = Get(id);
        return node.exists() ? std::optional(node.traits()) : std::nullopt;
      }) {}

std::uint32_t NodeTable::IdOf(std::string_view name) const {
  const auto found = ids_.find(name);
  return found == ids_.end() ? kNoId : found->second;
}

const CachedNode& NodeTable::Get(std::string_view name) const {
  const std::uint32_t id = IdOf(name);
  return id == kNoId ? unknown_ : *by_id_[id];
}

void NodeTable::ForEach(absl::FunctionRef<void(const CachedNode&)> visit) const {
  for (const auto& node : by_id_) {
    if (node != nullptr) visit(*node);
  }
}

void NodeTable::NoteChange(const CachedNode& node) {
  changes_.nodes.insert(node.name());
  versions_.by_id[node.id()] = ++versions_.latest;
  summaries_[node.id()].reset();
  has_news_for_learner_ = true;
}

void NodeTable::Edit(std::string_view name, absl::FunctionRef<bool(CachedNode&)> change) {
  std::uint32_t id = IdOf(name);
  if (id == kNoId) {
    if (free_ids_.empty()) {
      free_ids_.push_back(by_id_.size());
      by_id_.emplace_back();
      summaries_.emplace_back();
      versions_.by_id.emplace_back();
      index_.NodesChanged(by_id_.size());
    }
    id = free_ids_.back();
    free_ids_.pop_back();
    by_id_[id] = std::make_unique<CachedNode>(std::string(name), id, policy_, volumes_);
    ids_.emplace(by_id_[id]->name(), id);
  }
  CachedNode& node = *by_id_[id];
  summaries_[id].reset();
  if (change(node)) NoteChange(node);
  if (!node.empty()) return;
  changes_.nodes.erase(node.name());
  ids_.erase(node.name());
  free_ids_.push_back(id);
  by_id_[id].reset();
}

void NodeTable::EditAll(absl::FunctionRef<bool(CachedNode&)> change) {
  ForEach([&](const CachedNode& node) { Edit(node.name(), change); });
}

void NodeTable::PutNode(const kube::NodeObject& object, Clock::time_point now) {
  Edit(object.name, [&](CachedNode& node) {
    if (!node.exists()) ++node_count_;
    if (!node.HasTraitsOf(object)) {
      // The scheduler notices this change by itself, but its next sample may lack the node.
      versions_.by_id[node.id()] = ++versions_.latest;
      index_.NodesChanged(by_id_.size(), object.labels);
    }
    return node.SetNode(object, now);
  });
}

void NodeTable::RemoveNode(std::string_view name) {
  Edit(name, [&](CachedNode& node) {
    if (node.exists()) --node_count_;
    index_.NodesChanged(by_id_.size());
    return node.ClearNode();
  });
}

void NodeTable::Count(const CachedPod& pod, std::uint32_t node) {
  index_.AddPod(*pod.traits, {.node = node, .terminating = pod.deleting});
  learner_.AddPod(*pod.demand);
  has_news_for_learner_ = true;
}

void NodeTable::Uncount(const CachedPod& pod, std::uint32_t node) {
  index_.RemovePod(*pod.traits, {.node = node, .terminating = pod.deleting});
  learner_.RemovePod(*pod.demand);
  has_news_for_learner_ = true;
}

void NodeTable::PutPod(std::string_view node, CachedPod pod) {
  Edit(node, [&](CachedNode& cached) {
    const CachedPod* known = cached.FindPod(pod.uid);
    if (known == nullptr || known->traits != pod.traits || known->demand != pod.demand ||
        known->deleting != pod.deleting) {
      if (known != nullptr) Uncount(*known, cached.id());
      Count(pod, cached.id());
    }
    return cached.PutPod(std::move(pod));
  });
}

void NodeTable::RemovePods(std::string_view node, absl::FunctionRef<bool(const CachedPod&)> which) {
  Edit(node, [&](CachedNode& cached) {
    for (const CachedPod& pod : cached.pods()) {
      if (which(pod)) Uncount(pod, cached.id());
    }
    return cached.RemovePods(which);
  });
}

void NodeTable::LearnPodMix() {
  if (!std::exchange(has_news_for_learner_, false)) return;
  std::vector<const Node*> sample;
  for (const std::size_t id : SampleForLearning(by_id_.size())) {
    const CachedNode& node = Get(id);
    if (node.exists()) sample.push_back(&node.Ledger());
  }
  policy_.mix = learner_.Learn(sample);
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
  for (const auto& node : by_id_) {
    if (node == nullptr) continue;
    // A report that goes stale can make room too, because its outside load is then ignored.
    bool changed = node->ExpireReportBefore(stale_before);
    if (volumes_edited || !claims.empty()) changed |= node->NoteVolumesChanged(is_affected);
    if (changed) NoteChange(*node);
  }
}

}  // namespace berth::extender
