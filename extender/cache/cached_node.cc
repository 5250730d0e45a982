#include "extender/cache/cached_node.h"

#include <algorithm>

#include "core/placement/build_node.h"

namespace berth::extender {
namespace {

bool IsNomination(const RoomHold& hold) { return hold.kind == RoomHold::Kind::kNomination; }

template <typename Entries>
auto FindByUid(Entries& entries, std::string_view uid) -> decltype(entries.data()) {
  for (auto& entry : entries) {
    if (entry.uid == uid) return &entry;
  }
  return nullptr;
}

template <typename T>
bool SameValue(const std::shared_ptr<T>& a, const std::shared_ptr<T>& b) {
  return a && b ? *a == *b : a == b;
}

}  // namespace

const Report* CachedNode::report() const {
  return exists_ && (berth_.owner.empty() || berth_.owner == uid_) ? berth_.report.get() : nullptr;
}

const CachedPod* CachedNode::FindPod(std::string_view uid) const { return FindByUid(pods_, uid); }
const RoomHold* CachedNode::FindHold(std::string_view uid) const { return FindByUid(holds_, uid); }

bool CachedNode::Changed() {
  ledger_.reset();
  rated_.reset();
  ledger_reads_volumes_ = false;
  has_nominations_ = std::any_of(holds_.begin(), holds_.end(), IsNomination);
  return true;
}

bool CachedNode::SetNode(const kube::NodeObject& object, Clock::time_point now) {
  zone_ = object.zone;
  softly_tainted_ = object.softly_tainted;
  startup_taint_ = object.startup_taint;
  NodeFacts facts = object.facts;
  facts.stale = facts_.stale;
  if (exists_ && uid_ == object.uid && facts_ == facts) return false;
  if (!exists_ || uid_ != object.uid) joined_at_ = now;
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

bool CachedNode::PutPod(CachedPod pod) {
  // Few placements are possible on one node, so its pods share them.
  for (const CachedPod& other : pods_) {
    if (SameValue(other.proposal, pod.proposal)) pod.proposal = other.proposal;
  }
  if (CachedPod* known = FindByUid(pods_, pod.uid)) {
    const bool same = known->demand == pod.demand && known->proposal == pod.proposal;
    *known = std::move(pod);
    return !same && Changed();
  }

  const RoomHold* hold = FindHold(pod.uid);
  const bool as_reserved = hold != nullptr && !IsNomination(*hold) && hold->demand == pod.demand &&
                           SameValue(hold->placement, pod.proposal);
  const bool held = hold != nullptr;
  if (held) holds_.erase(holds_.begin() + (hold - holds_.data()));
  // Doubling the capacity would waste too much, since the slack is paid on every node.
  if (pods_.size() == pods_.capacity()) pods_.reserve(pods_.size() + 8);
  pods_.push_back(std::move(pod));
  if (as_reserved) return false;
  Changed();
  return held;
}

bool CachedNode::RemovePods(absl::FunctionRef<bool(const CachedPod&)> which) {
  return std::erase_if(pods_, which) > 0 && Changed();
}

bool CachedNode::PutHold(RoomHold hold) {
  RoomHold* known = FindByUid(holds_, hold.uid);
  if (known == nullptr) {
    holds_.push_back(std::move(hold));
    Changed();
    return false;
  }
  const bool same = known->kind == hold.kind && known->demand == hold.demand &&
                    SameValue(known->placement, hold.placement);
  *known = std::move(hold);
  return !same && Changed();
}

bool CachedNode::RemoveHold(std::string_view uid) {
  return std::erase_if(holds_, [uid](const RoomHold& hold) { return hold.uid == uid; }) > 0 &&
         Changed();
}

bool CachedNode::NoteVolumesChanged(absl::FunctionRef<bool(const std::string&)> is_affected) {
  const auto uses_one = [&](const auto& pod) {
    return std::any_of(pod.demand->claims.begin(), pod.demand->claims.end(), is_affected);
  };
  return ledger_reads_volumes_ &&
         (std::ranges::any_of(pods_, uses_one) || std::ranges::any_of(holds_, uses_one)) &&
         Changed();
}

Node CachedNode::Build(std::span<const std::string> leaving, std::span<const CachedPod> joining,
                       bool without_deleting) const {
  std::vector<BoundPod> charged;
  charged.reserve(pods_.size() + holds_.size() + joining.size());
  const auto charge = [&](const BoundPod& pod, bool deleting) {
    // A pod that leaves stays in the list with no demand. Otherwise BuildNode() would charge the
    // space that the report lists for its scratch folder.
    static const Demand nothing;
    const bool leaves = (deleting && without_deleting) ||
                        std::find(leaving.begin(), leaving.end(), pod.uid) != leaving.end();
    charged.push_back(leaves ? BoundPod{pod.uid, &nothing} : pod);
    ledger_reads_volumes_ |= !pod.demand->claims.empty();
  };
  for (const CachedPod& pod : pods_) {
    charge({pod.uid, pod.demand.get(), pod.proposal.get()}, pod.deleting);
  }
  for (const RoomHold& hold : holds_) {
    if (!IsNomination(hold)) charge({hold.uid, hold.demand.get(), hold.placement.get()}, false);
  }
  for (const CachedPod& pod : joining) {
    const RoomHold* hold = FindHold(pod.uid);
    if (FindPod(pod.uid) == nullptr && (hold == nullptr || IsNomination(*hold))) {
      charge({pod.uid, pod.demand.get(), pod.proposal.get()}, false);
    }
  }
  return BuildNode(facts_, report() != nullptr ? berth_.report : nullptr, charged, policy_,
                   volumes_);
}

const Node& CachedNode::Ledger() const {
  if (!ledger_) ledger_ = Build({}, {}, /*without_deleting=*/false);
  return *ledger_;
}

Node CachedNode::LedgerFor(const PendingPod& pod, std::span<const std::string> leaving,
                           std::span<const CachedPod> joining) const {
  Node ledger = leaving.empty() && joining.empty()
                    ? Ledger()
                    : Build(leaving, joining, /*without_deleting=*/false);
  if (!has_nominations_) return ledger;

  // A nominated pod will be placed where there is room once its victims have gone.
  Node later = Build(leaving, joining, /*without_deleting=*/true);
  for (const RoomHold& hold : holds_) {
    if (!IsNomination(hold) || hold.uid == pod.uid ||
        hold.demand->priority < pod.demand->priority) {
      continue;
    }
    const Placement placement = Settle(later, *hold.demand, policy_, volumes_).placement;
    later.Charge(*hold.demand, placement);
    ledger.Charge(*hold.demand, placement);
  }
  return ledger;
}

Rating CachedNode::Rate(const PendingPod& pod) const {
  if (rated_ == pod.demand) return rating_;
  const Rating rating = has_nominations_
                            ? berth::Rate(LedgerFor(pod), *pod.demand, policy_, volumes_)
                            : berth::Rate(Ledger(), *pod.demand, policy_, volumes_);
  // With nominations or claims, the answer depends on more than the demand and this node.
  if (!has_nominations_ && pod.demand->claims.empty()) {
    rated_ = pod.demand;
    rating_ = rating;
  }
  return rating;
}

}  // namespace berth::extender
