#include "extender/cached_node.h"

#include <algorithm>

#include "core/placement/build_node.h"

namespace berth::extender {
namespace {

constexpr const char* kZoneLabel = "topology.kubernetes.io/zone";

bool IsNominee(const Tenant& tenant) { return tenant.standing == Tenant::Standing::kNominated; }

template <typename T>
bool SameValue(const std::shared_ptr<T>& a, const std::shared_ptr<T>& b) {
  return a && b ? *a == *b : a == b;
}

}  // namespace

const Report* CachedNode::report() const {
  return exists_ && (berth_.owner.empty() || berth_.owner == uid_) ? berth_.report.get() : nullptr;
}

const Tenant* CachedNode::FindTenant(std::string_view uid) const {
  const auto found = std::find_if(tenants_.begin(), tenants_.end(),
                                  [uid](const Tenant& tenant) { return tenant.uid == uid; });
  return found == tenants_.end() ? nullptr : &*found;
}

bool CachedNode::Changed() {
  ledger_.reset();
  rated_.reset();
  has_nominees_ = std::any_of(tenants_.begin(), tenants_.end(), IsNominee);
  return true;
}

bool CachedNode::SetNode(const kube::NodeObject& object) {
  const auto zone = object.labels.find(kZoneLabel);
  zone_ = zone == object.labels.end() ? "" : zone->second;
  softly_tainted_ = object.softly_tainted;
  startup_taint_ = object.startup_taint;
  NodeFacts facts = object.facts;
  facts.stale = facts_.stale;
  if (exists_ && uid_ == object.uid && facts_ == facts) return false;
  exists_ = true;
  uid_ = object.uid;
  facts_ = std::move(facts);
  return Changed();
}

bool CachedNode::ClearNode() {
  exists_ = false;
  startup_taint_ = -1;
  facts_ = {.stale = facts_.stale};
  Changed();
  return false;
}

bool CachedNode::SetReport(kube::NodeBerth berth, std::optional<Clock::duration> age,
                           Clock::time_point now) {
  if (!berth.report) return ClearReport();
  const bool same =
      berth_.report && *berth_.report == *berth.report && berth_.owner == berth.node_uid;
  if (!same || berth.observed_at != berth_.observed_at) {
    berth_.at = now - age.value_or(Clock::duration::zero());
  }
  berth_.observed_at = berth.observed_at;
  if (same) return false;
  berth_.owner = std::move(berth.node_uid);
  // Copied, since a copy's vectors have no spare capacity.
  berth_.report = std::make_shared<const Report>(*berth.report);
  return Changed();
}

bool CachedNode::ClearReport() {
  if (!berth_.report) return false;
  berth_ = {};
  return Changed();
}

bool CachedNode::ExpireReportBefore(Clock::time_point limit) {
  const bool stale = berth_.report && berth_.at < limit;
  return std::exchange(facts_.stale, stale) != stale && Changed();
}

bool CachedNode::PutTenant(Tenant tenant) {
  for (const Tenant& other : tenants_) {
    if (SameValue(other.proposal, tenant.proposal)) tenant.proposal = other.proposal;
  }
  const Tenant* known = FindTenant(tenant.uid);
  if (known == nullptr) {
    // Gentler than doubling: the slack is paid on every node.
    if (tenants_.size() == tenants_.capacity()) tenants_.reserve(tenants_.size() + 8);
    tenants_.push_back(std::move(tenant));
    Changed();
    return false;
  }
  const bool same = known->demand == tenant.demand && known->proposal == tenant.proposal &&
                    IsNominee(*known) == IsNominee(tenant);
  tenants_[known - tenants_.data()] = std::move(tenant);
  return !same && Changed();
}

bool CachedNode::RemoveTenants(absl::FunctionRef<bool(const Tenant&)> which) {
  return std::erase_if(tenants_, which) > 0 && Changed();
}

Node CachedNode::Build(absl::FunctionRef<bool(const Tenant&)> leaves,
                       std::span<const Tenant> joining) const {
  // A pod that leaves stays on with no demand, so that the space which the report holds for its
  // scratch folder leaves with it.
  static const Demand nothing;
  std::vector<BoundPod> bound_pods;
  bound_pods.reserve(tenants_.size() + joining.size());
  for (const Tenant& tenant : tenants_) {
    if (IsNominee(tenant)) continue;
    bound_pods.push_back(leaves(tenant)
                             ? BoundPod{tenant.uid, &nothing}
                             : BoundPod{tenant.uid, tenant.demand.get(), tenant.proposal.get()});
  }
  for (const Tenant& tenant : joining) {
    if (const Tenant* known = FindTenant(tenant.uid); known == nullptr || IsNominee(*known)) {
      bound_pods.push_back({tenant.uid, tenant.demand.get(), tenant.proposal.get()});
    }
  }
  return BuildNode(facts_, report() != nullptr ? berth_.report : nullptr, bound_pods, policy_,
                   volumes_);
}

const Node& CachedNode::Ledger() const {
  if (!ledger_) ledger_ = Build([](const Tenant&) { return false; }, {});
  return *ledger_;
}

Node CachedNode::LedgerFor(const Applicant& pod, std::span<const std::string> leaving,
                           std::span<const Tenant> joining) const {
  const auto leaves = [leaving](const Tenant& tenant) {
    return std::find(leaving.begin(), leaving.end(), tenant.uid) != leaving.end();
  };
  Node ledger = leaving.empty() && joining.empty() ? Ledger() : Build(leaves, joining);
  if (!has_nominees_) return ledger;

  // A nominee will sit where there is room once its victims have gone.
  Node later =
      Build([&](const Tenant& tenant) { return tenant.deleting || leaves(tenant); }, joining);
  for (const Tenant& tenant : tenants_) {
    if (!IsNominee(tenant) || tenant.uid == pod.uid ||
        tenant.demand->priority < pod.demand->priority) {
      continue;
    }
    const Placement placement = Settle(later, *tenant.demand, policy_, volumes_).placement;
    later.Charge(*tenant.demand, placement);
    ledger.Charge(*tenant.demand, placement);
  }
  return ledger;
}

Rating CachedNode::Rate(const Applicant& pod) const {
  if (rated_ == pod.demand) return rating_;
  const Rating rating = has_nominees_ ? berth::Rate(LedgerFor(pod), *pod.demand, policy_, volumes_)
                                      : berth::Rate(Ledger(), *pod.demand, policy_, volumes_);
  // Otherwise the answer depends on more than the demand and this node.
  if (!has_nominees_ && pod.demand->claims.empty()) {
    rated_ = pod.demand;
    rating_ = rating;
  }
  return rating;
}

}  // namespace berth::extender
