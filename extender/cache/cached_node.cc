#include "extender/cache/cached_node.h"

#include <algorithm>

#include "core/placement/build_node.h"
#include "core/placement/kubelet_choice.h"

namespace berth::extender {
namespace {

// Room that is held for a lower priority is taken only if no other node will do.
constexpr double kTrespassPenalty = 0.01;

bool IsNomination(const PendingCharge& charge) {
  return charge.kind == PendingCharge::Kind::kNomination;
}

NodePod::State StateOnNode(const CachedPod& pod, Clock::time_point now) {
  if (!pod.deleting) return now < pod.deadline ? NodePod::State::kStuck : NodePod::State::kStaying;
  if (now > pod.deadline + CachedPod::kLeeway) return NodePod::State::kStuck;
  return pod.deadline - now > NodePod::kSoon ? NodePod::State::kLingering
                                             : NodePod::State::kLeaving;
}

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
const Hold* CachedNode::FindHold(std::string_view uid) const { return FindByUid(holds_, uid); }

bool CachedNode::Changed() {
  ledger_.reset();
  rated_.reset();
  ledger_reads_volumes_ = false;
  open_holds_.reset();
  lowest_priority_.reset();
  rate_charges_.reset();
  keeps_room_ = !holds_.empty() || std::ranges::any_of(charges_, IsNomination);
  return true;
}

bool CachedNode::SetNode(const kube::NodeObject& object, Clock::time_point now) {
  zone_ = object.zone;
  if (labels_ != object.labels) labels_ = object.labels;
  taints_ = object.taints;
  unschedulable_ = object.unschedulable;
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
    if (known->deleting == pod.deleting) {
      pod.deadline = pod.deleting ? std::min(pod.deadline, known->deadline) : known->deadline;
    } else {
      open_holds_.reset();
    }
    *known = std::move(pod);
    return !same && Changed();
  }

  const PendingCharge* charge = FindByUid(charges_, pod.uid);
  const bool held = charge != nullptr;
  const bool as_reserved = held && !keeps_room_ && charge->demand == pod.demand &&
                           SameValue(charge->placement, pod.proposal);
  if (held) charges_.erase(charges_.begin() + (charge - charges_.data()));
  lowest_priority_.reset();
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

void CachedNode::Exempt(std::string_view uid, Clock::time_point until) {
  CachedPod* pod = FindByUid(pods_, uid);
  if (pod != nullptr && !pod->deleting) pod->deadline = until;
}

bool CachedNode::PutCharge(PendingCharge charge) {
  PendingCharge* known = FindByUid(charges_, charge.uid);
  if (known == nullptr) {
    charges_.push_back(std::move(charge));
    Changed();
    return false;
  }
  const bool same = known->kind == charge.kind && known->demand == charge.demand &&
                    SameValue(known->placement, charge.placement);
  *known = std::move(charge);
  return !same && Changed();
}

bool CachedNode::RemoveCharge(std::string_view uid) {
  return std::erase_if(charges_, [uid](const PendingCharge& charge) { return charge.uid == uid; }) >
             0 &&
         Changed();
}

bool CachedNode::PutHold(Hold hold) {
  if (Hold* known = FindByUid(holds_, hold.uid)) {
    *known = std::move(hold);
  } else {
    holds_.push_back(std::move(hold));
  }
  // Even a new hold can make room, since its pod now comes before those with later holds.
  return Changed();
}

bool CachedNode::RemoveHold(std::string_view uid) {
  return std::erase_if(holds_, [uid](const Hold& hold) { return hold.uid == uid; }) > 0 &&
         Changed();
}

bool CachedNode::NoteVolumesChanged(absl::FunctionRef<bool(const std::string&)> is_affected) {
  const auto uses_one = [&](const auto& pod) {
    return std::any_of(pod.demand->claims.begin(), pod.demand->claims.end(), is_affected);
  };
  return ledger_reads_volumes_ &&
         (std::ranges::any_of(pods_, uses_one) || std::ranges::any_of(charges_, uses_one)) &&
         Changed();
}

Node CachedNode::Build(std::span<const CachedPod> joining, bool without_deleting,
                       Moves* moves) const {
  std::vector<BoundPod> charged;
  charged.reserve(pods_.size() + charges_.size() + joining.size());
  const auto charge = [&](const BoundPod& pod, bool leaves = false) {
    // A pod that leaves stays in the list with no demand. Otherwise BuildNode() would charge the
    // space that the report lists for its scratch folder.
    static const Demand nothing;
    charged.push_back(leaves ? BoundPod{pod.uid, &nothing} : pod);
    ledger_reads_volumes_ |= !pod.demand->claims.empty();
  };
  for (const CachedPod& pod : pods_) {
    charge({pod.uid, pod.demand.get(), pod.proposal.get()}, pod.deleting && without_deleting);
  }
  for (const PendingCharge& pending : charges_) {
    if (!IsNomination(pending))
      charge({pending.uid, pending.demand.get(), pending.placement.get()});
  }
  for (const CachedPod& pod : joining) {
    const PendingCharge* pending = FindByUid(charges_, pod.uid);
    if (FindPod(pod.uid) == nullptr && (pending == nullptr || IsNomination(*pending))) {
      charge({pod.uid, pod.demand.get(), pod.proposal.get()});
    }
  }
  return BuildNode(facts_, report() != nullptr ? berth_.report : nullptr, charged, policy_,
                   volumes_, [&](std::size_t at, const Placement& placement) {
                     const Placement* proposal = charged[at].proposal;
                     if (moves != nullptr && &placement != proposal &&
                         placement != (proposal != nullptr ? *proposal : Placement())) {
                       moves->emplace_back(charged[at].uid, placement);
                     }
                   });
}

const Node& CachedNode::Ledger() const {
  if (!ledger_) {
    moves_.clear();
    ledger_ = Build({}, /*without_deleting=*/false, &moves_);
  }
  return *ledger_;
}

const Placement& CachedNode::ChargedAt(std::string_view uid, const Placement* proposal) const {
  static const Placement nowhere;
  Ledger();
  for (const auto& [moved, placement] : moves_) {
    if (moved == uid) return placement;
  }
  return proposal != nullptr ? *proposal : nowhere;
}

const Placement& CachedNode::PlacementOf(const CachedPod& pod) const {
  return ChargedAt(pod.uid, pod.proposal.get());
}

std::span<const Hold> CachedNode::OpenHolds() const {
  if (!keeps_room_) return {};
  if (open_holds_) return *open_holds_;
  std::vector<Hold>& open = open_holds_.emplace();
  for (const Hold& hold : holds_) {
    // A successor that has a reservation or a hold of its own must not be charged twice.
    const bool restart = hold.reason == Hold::Reason::kRestart;
    const auto takes_it = [&](const PendingCharge& charge) {
      return !IsNomination(charge) &&
             hold.IsFor({charge.uid, charge.demand->priority, charge.owner_kind, charge.claims});
    };
    const auto replaces_it = [&](const Hold& other) {
      return restart && other.reason != hold.reason && hold.IsFor(other.Identity());
    };
    if (std::ranges::none_of(charges_, takes_it) && std::ranges::none_of(holds_, replaces_it)) {
      open.push_back(hold);
    }
  }
  // A nominated pod will be placed where there is room once the terminating pods have gone.
  std::optional<Node> later;
  for (const PendingCharge& charge : charges_) {
    if (!IsNomination(charge) || FindHold(charge.uid) != nullptr) continue;
    if (!later) later = Build({}, /*without_deleting=*/true);
    open.push_back({.reason = Hold::Reason::kPreemption,
                    .uid = charge.uid,
                    .demand = charge.demand,
                    .placement = Settle(*later, *charge.demand, policy_, volumes_).placement,
                    .since = Clock::time_point::max()});
    later->Charge(*charge.demand, open.back().placement);
  }
  return open;
}

Node CachedNode::LedgerFor(const PendingPod& pod, Respect respect,
                           std::span<const CachedPod> joining) const {
  Node ledger = joining.empty() ? Ledger() : Build(joining, /*without_deleting=*/false);
  if (respect == Respect::kNobody) return ledger;
  const PodIdentity identity = pod.Identity();
  const std::span<const Hold> holds = OpenHolds();
  for (const Hold& hold : holds) {
    // While a pod that is being replaced is still there, it takes the room itself.
    if (FindPod(hold.uid) != nullptr || FindByUid(joining, hold.uid) != nullptr) continue;
    if (respect == Respect::kEverybody ? !hold.IsFor(identity) : KeepsOut(hold, identity, holds)) {
      ledger.Charge(*hold.demand, hold.placement);
    }
  }
  return ledger;
}

Rating CachedNode::RateBesideHolds(const PendingPod& pod) const {
  const Demand& demand = *pod.demand;
  if (const Rating alone = berth::Rate(Ledger(), demand, policy_, volumes_); alone.refusal)
    return alone;
  for (const Respect respect : {Respect::kEverybody, Respect::kPrior}) {
    const Node ledger = LedgerFor(pod, respect);
    Rating rating = berth::Rate(ledger, demand, policy_, volumes_);
    // The scheduler counts GPUs and the number of pods, but knows nothing of holds.
    if (rating.refusal ||
        (CheckAllocatable(ledger, facts_, demand) && !LacksAllocatableFor(demand)))
      continue;
    if (respect == Respect::kPrior) rating.score *= kTrespassPenalty;
    return rating;
  }
  return {.refusal = Refusal{Refusal::Code::kRoomHeld}};
}

Rating CachedNode::Rate(const PendingPod& pod) const {
  if (rated_ == pod.demand && rated_mix_ == policy_.mix.get()) return rating_;
  if (keeps_room_) return RateBesideHolds(pod);
  const Rating rating = berth::Rate(Ledger(), *pod.demand, policy_, volumes_);
  // With claims, the answer depends on more than the demand and this node.
  if (pod.demand->claims.empty()) {
    rated_ = pod.demand;
    rated_mix_ = policy_.mix.get();
    rating_ = rating;
  }
  return rating;
}

bool CachedNode::IsCompromise(const PendingPod& pod) const {
  const Demand& demand = *pod.demand;
  if (!keeps_room_ && !demand.numa_preferred) return false;
  const Verdict verdict = Place(LedgerFor(pod, Respect::kEverybody), demand, policy_, volumes_);
  const Fit* fit = std::get_if<Fit>(&verdict);
  return fit == nullptr || RunsUnpinned(Ledger(), demand, fit->placement);
}

void CachedNode::AddRateCharges(const std::string& ns, RateCharges& sum) const {
  if (!rate_charges_) {
    rate_charges_ = std::make_unique<std::map<std::string, RateCharges>>();
    for (const CachedPod& pod : pods_) {
      if (MayUseRateQuota(*pod.demand))
        (*rate_charges_)[pod.traits->ns].Add(Ledger(), *pod.demand, PlacementOf(pod));
    }
  }
  if (const auto found = rate_charges_->find(ns); found != rate_charges_->end())
    sum.Add(found->second);
}

std::int32_t CachedNode::LowestPriority() const {
  if (lowest_priority_) return *lowest_priority_;
  std::int32_t lowest = INT32_MAX;
  for (const CachedPod& pod : pods_) {
    if (pod.lifetime != Lifetime::kOfNode) lowest = std::min(lowest, pod.demand->priority);
  }
  return lowest_priority_.emplace(lowest);
}

bool CachedNode::MustWaitForPlugin(const Demand& demand) const {
  return berth::MustWaitForPlugin(Ledger(), demand, policy_);
}

bool CachedNode::AwaitsKubeletChoice(Clock::time_point now) const {
  if (!Ledger().has_kubelet_supplies()) return false;
  std::vector<NodePod> node_pods;
  return std::ranges::any_of(Occupy(now, node_pods).node_pods, [&](const NodePod& pod) {
    return !pod.running && berth::AwaitsKubeletChoice(Ledger(), *pod.demand, *pod.placement);
  });
}

Occupancy CachedNode::Occupy(Clock::time_point now, std::vector<NodePod>& node_pods) const {
  node_pods.clear();
  const auto ties = [this](const std::string& claim) { return volumes_.TiesToNode(claim); };
  for (const CachedPod& pod : pods_) {
    NodePod::State state = StateOnNode(pod, now);
    for (const Hold& hold : holds_) {
      if (state == NodePod::State::kStaying && hold.reason == Hold::Reason::kPreemption &&
          std::ranges::count(hold.awaited, pod.uid) != 0) {
        state = NodePod::State::kLeaving;
      }
    }
    node_pods.push_back(
        {pod.uid, pod.demand.get(), &PlacementOf(pod), pod.traits.get(), pod.lifetime, state,
         pod.running,
         pod.successor_key != nullptr && std::ranges::any_of(pod.successor_key->claims, ties)});
  }
  for (const PendingCharge& charge : charges_) {
    static const PodTraits unknown;
    if (IsNomination(charge)) continue;
    node_pods.push_back({.uid = charge.uid,
                         .demand = charge.demand.get(),
                         .placement = &ChargedAt(charge.uid, charge.placement.get()),
                         .traits = &unknown,
                         .state = NodePod::State::kStuck,
                         .running = false});
  }
  return {Ledger(), facts_, node_pods, OpenHolds()};
}

}  // namespace berth::extender
