#include "extender/cluster.h"

namespace berth::extender {

using Standing = Tenant::Standing;

Applicant Cluster::ApplicantOf(const kube::Pod& pod) {
  const auto unbound = [this](const std::string& key) {
    const auto claim = volumes_.claims.find(key);
    return claim == volumes_.claims.end() || claim->second.volume.empty();
  };
  return {pod.ns, pod.name, pod.uid, Share(pod.demand),
          pod.demand.NeedsPlacement() && std::ranges::any_of(pod.claims, unbound)};
}

Tenant Cluster::TenantOf(const kube::Pod& pod) {
  return {.uid = pod.uid,
          .demand = Share(pod.demand),
          .proposal = pod.proposal ? std::make_shared<const Placement>(*pod.proposal) : nullptr,
          .standing = pod.node.empty() ? Standing::kNominated : Standing::kBound,
          .deleting = pod.deleting,
          .listing = listing_};
}

const CachedNode& Cluster::node(std::string_view name) const {
  const auto found = nodes_.find(name);
  return found == nodes_.end() ? unknown_ : *found->second;
}

void Cluster::ForEachNode(absl::FunctionRef<void(const CachedNode&)> visit) const {
  for (const auto& [name, node] : nodes_) visit(*node);
}

std::size_t Cluster::CountTenants() const {
  std::size_t count = 0;
  for (const auto& [name, node] : nodes_) count += node->tenants().size();
  return count;
}

void Cluster::Edit(std::string_view name, absl::FunctionRef<bool(CachedNode&)> change) {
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

void Cluster::PutNode(const kube::NodeObject& object) {
  Edit(object.name, [&](CachedNode& node) { return node.SetNode(object); });
}

void Cluster::RemoveNode(std::string_view name) {
  Edit(name, [](CachedNode& node) { return node.ClearNode(); });
}

void Cluster::PutReport(kube::NodeBerth berth, std::optional<Clock::duration> age) {
  const std::string name = berth.name;
  const Clock::time_point now = Clock::now();
  Edit(name, [&](CachedNode& node) {
    const bool changed = node.SetReport(std::move(berth), age, now);
    return node.ExpireReportBefore(now - stale_after_) || changed;
  });
}

void Cluster::RemoveReport(std::string_view name) {
  Edit(name, [](CachedNode& node) { return node.ClearReport(); });
}

void Cluster::ExpireReports(Clock::time_point now) {
  for (const auto& [name, node] : nodes_) {
    // Going stale can make room, too: the load is forgotten.
    if (node->ExpireReportBefore(now - stale_after_)) changes_.nodes.insert(node->name());
  }
}

Volumes& Cluster::EditVolumes() {
  changes_.volumes = true;
  return volumes_;
}

void Cluster::RemoveTenant(const std::string& node, const std::string& uid) {
  Edit(node, [&](CachedNode& cached) {
    return cached.RemoveTenants([&](const Tenant& tenant) { return tenant.uid == uid; });
  });
}

void Cluster::Denominate(const std::string& uid) {
  if (const auto entry = nominations_.extract(uid)) RemoveTenant(entry.mapped().node, uid);
}

void Cluster::PutPod(const kube::Pod& pod, std::optional<Clock::time_point> keep_until) {
  if (pod.phase == kube::Pod::Phase::kEnded) return RemovePod(pod);
  const Reservation* reservation = FindReservation(pod.uid);
  if (pod.node.empty() && reservation != nullptr) return;
  Nomination next{pod.node.empty() ? pod.nominated_node : pod.node};
  const auto nomination = nominations_.find(pod.uid);
  if (next.node.empty() && nomination != nominations_.end()) {
    const Nomination& last = nomination->second;
    if (last.kept_until || keep_until) next = {last.node, std::max(last.kept_until, keep_until)};
  }
  const std::string& node = next.node;

  if (reservation != nullptr && reservation->node != node) Release(pod.uid);
  reservations_.erase(pod.uid);
  if (nomination != nominations_.end() && nomination->second.node != node) Denominate(pod.uid);
  nominations_.erase(pod.uid);
  if (node.empty()) return;

  if (pod.node.empty()) nominations_[pod.uid] = next;
  Edit(node, [&](CachedNode& cached) { return cached.PutTenant(TenantOf(pod)); });
}

void Cluster::ExpireNominations(Clock::time_point now) {
  for (auto next = nominations_.begin(); next != nominations_.end();) {
    const auto& [uid, nomination] = *next++;
    if (nomination.kept_until && *nomination.kept_until <= now) Denominate(std::string(uid));
  }
}

void Cluster::RemovePod(const kube::Pod& pod) {
  Release(pod.uid);
  Denominate(pod.uid);
  if (!pod.node.empty()) RemoveTenant(pod.node, pod.uid);
}

void Cluster::EndPodList() {
  const auto missing = [this](const Tenant& tenant) {
    return tenant.standing != Standing::kReserved && tenant.listing != listing_;
  };
  std::erase_if(nominations_, [&](const auto& nomination) {
    return missing(*node(nomination.second.node).FindTenant(nomination.first));
  });
  for (auto next = nodes_.begin(); next != nodes_.end();) {
    Edit((next++)->first, [&](CachedNode& node) { return node.RemoveTenants(missing); });
  }
}

Reservation* Cluster::FindReservation(const std::string& uid) {
  const auto found = reservations_.find(uid);
  return found == reservations_.end() ? nullptr : &found->second;
}

void Cluster::Reserve(const Applicant& pod, const std::string& node, const Placement& placement) {
  Denominate(pod.uid);
  reservations_[pod.uid] = {pod, node, placement};
  Edit(node, [&](CachedNode& cached) {
    return cached.PutTenant(
        {pod.uid, pod.demand, std::make_shared<const Placement>(placement), Standing::kReserved});
  });
}

void Cluster::Release(const std::string& uid) {
  if (const auto entry = reservations_.extract(uid)) RemoveTenant(entry.mapped().node, entry.key());
}

}  // namespace berth::extender
