#include "extender/cache/unbound_pods.h"

#include <algorithm>

namespace berth::extender {
namespace {

// The scheduler tries every unschedulable pod again after five minutes, and gives up binding a
// pod's volumes after ten. A pod that it has not mentioned for longer is none of its concern.
constexpr std::chrono::minutes kAttemptLifetime{10};
// The API server drops an Event after an hour, so a warning may then be given again.
constexpr std::chrono::hours kWarningLifetime{1};

// Bind reads a pod from the API server if more than this many have passed filter after it.
constexpr std::size_t kMaxPassed = 512;
// Only this many of the pods that passed last contest room. Pods that await a volume always do,
// because a burst has many of them at once.
constexpr std::size_t kMaxContestants = 16;
// A bind that has not come after this long will probably never come.
constexpr std::chrono::seconds kBindTime{30};
std::chrono::seconds ContestTime(const PendingPod& pod) {
  return pod.awaits_volume ? kBindTime : std::chrono::seconds(1);
}

constexpr std::chrono::seconds kDetourTime{20};
// A nomination that the watch has not shown after this long could not be written.
constexpr std::chrono::seconds kNominationTime{5};

bool IsResting(PodState state) {
  return state == PodState::kQueued || state == PodState::kNominated;
}

}  // namespace

UnboundPods::Record& UnboundPods::Open(const PendingPod& pod, Clock::time_point now) {
  const auto [found, created] = records_.try_emplace(pod.uid);
  if (created) {
    found->second.pod = pod;
    found->second.since = now;
  }
  return found->second;
}

void UnboundPods::Enter(Record& record, PodState state) {
  if (record.state == PodState::kWaiting) --waiting_count_;
  if (record.state == PodState::kPassedFilter) std::erase(passed_, &record);
  if (state != PodState::kWoken) record.wait = {};
  if (state != PodState::kWaiting) record.expected.reset();
  if (state != PodState::kPassedFilter) record.best_nodes = std::vector<std::uint32_t>();
  if (state != PodState::kReserved) record.reservation = {};

  record.state = state;
  if (state == PodState::kWaiting) ++waiting_count_;
  if (state == PodState::kPassedFilter) passed_.push_back(&record);
  UpdateCharge(record);
}

void UnboundPods::Rest(Record& record) {
  Enter(record, record.nomination ? PodState::kNominated : PodState::kQueued);
  if (!record.nomination && !record.warned) records_.erase(records_.find(record.pod.uid));
}

void UnboundPods::NominationChanged(Record& record) {
  if (IsResting(record.state)) return Rest(record);
  UpdateCharge(record);
}

std::optional<std::pair<std::string, PendingCharge>> UnboundPods::WantedCharge(
    const Record& record) {
  if (record.state == PodState::kReserved) {
    return std::pair(
        record.reservation.node,
        PendingCharge{PendingCharge::Kind::kReservation, record.pod.uid, record.pod.demand,
                      std::make_shared<const Placement>(record.reservation.placement),
                      record.pod.owner_kind, record.pod.claims});
  }
  if (record.expected) {
    return std::pair(record.expected->node, PendingCharge{PendingCharge::Kind::kNomination,
                                                          record.pod.uid, record.pod.demand});
  }
  if (!record.nomination) return std::nullopt;
  return std::pair(
      record.nomination->node,
      PendingCharge{PendingCharge::Kind::kNomination, record.pod.uid, record.nomination->demand});
}

void UnboundPods::UpdateCharge(Record& record) {
  const auto wanted = WantedCharge(record);
  const std::string previous = std::exchange(record.charged_node, wanted ? wanted->first : "");
  if (!previous.empty() && previous != record.charged_node) {
    nodes_.Edit(previous, [&](CachedNode& node) { return node.RemoveCharge(record.pod.uid); });
  }
  if (wanted)
    nodes_.Edit(wanted->first, [&](CachedNode& node) { return node.PutCharge(wanted->second); });
  UpdateIndex(record);
}

void UnboundPods::UpdateIndex(Record& record) {
  if (record.listed_traits != nullptr)
    nodes_.index().RemovePod(*std::exchange(record.listed_traits, nullptr), record.listed_on);
  const bool chosen = record.best_nodes.size() == 1;
  const std::uint32_t id = chosen ? record.best_nodes.front() : nodes_.IdOf(record.charged_node);
  if (id == NodeTable::kNoId) return;
  record.listed_on = {.node = id, .nominated = !chosen && record.state != PodState::kReserved};
  record.listed_traits = record.pod.traits;
  nodes_.index().AddPod(*record.listed_traits, record.listed_on);
}

UnboundPods::Unlisted::Unlisted(UnboundPods& pods, const std::string& uid)
    : index_(pods.nodes_.index()) {
  const auto found = pods.records_.find(uid);
  if (found == pods.records_.end() || found->second.listed_traits == nullptr) return;
  traits_ = found->second.listed_traits.get();
  spot_ = found->second.listed_on;
  index_.RemovePod(*traits_, spot_);
}

UnboundPods::Unlisted::~Unlisted() {
  if (traits_ != nullptr) index_.AddPod(*traits_, spot_);
}

void UnboundPods::Nominate(const PendingPod& pod, const std::string& node, std::uint32_t listing,
                           Clock::time_point now) {
  Record& record = Open(pod, now);
  if (record.state == PodState::kReserved) return;
  // No node will ever take a pod whose request is invalid, so it must not keep others out.
  if (pod.demand->problem.empty() && !node.empty()) {
    record.nomination = Nomination{node, pod.demand, listing};
  } else {
    record.nomination.reset();
  }
  if (record.expected && record.expected->node == node) record.expected.reset();
  // From Kubernetes 1.35, the scheduler nominates the node that it has chosen for a pod whose
  // volumes it must bind first. The pod then contests no other node.
  const std::uint32_t id = nodes_.IdOf(node);
  if (std::ranges::binary_search(record.best_nodes, id)) record.best_nodes = {id};
  NominationChanged(record);
}

void UnboundPods::ExpectNomination(const std::string& uid, const std::string& node,
                                   Clock::time_point now) {
  if (StateOf(uid) != PodState::kWaiting || NominatedNodeOf(uid) == node) return;
  Record& record = records_.at(uid);
  record.expected = {node, now + kNominationTime};
  UpdateCharge(record);
}

void UnboundPods::DropUnlistedNominations(std::uint32_t listing) {
  for (auto next = records_.begin(); next != records_.end();) {
    Record& record = (next++)->second;
    if (!record.nomination || record.nomination->listing == listing) continue;
    record.nomination.reset();
    NominationChanged(record);
  }
}

void UnboundPods::Adopt(const PendingPod& pod, Clock::time_point now) {
  Record& record = Open(pod, now);
  if (!IsResting(record.state)) return;
  Enter(record, PodState::kWaiting);
  record.since = now;
  record.wait.anywhere = true;
}

void UnboundPods::Forget(const std::string& uid) {
  const auto found = records_.find(uid);
  if (found == records_.end()) return;
  found->second.nomination.reset();
  found->second.warned = false;
  Rest(found->second);
}

void UnboundPods::Refuse(const PendingPod& pod, Candidates candidates, Clock::time_point now) {
  Record& record = Open(pod, now);
  if (record.state == PodState::kReserved) return;
  record.pod = pod;
  record.since = now;
  ++record.refusals;
  Enter(record, PodState::kWaiting);
  record.wait.candidates = std::move(candidates);
}

bool UnboundPods::AllowDetour(const PendingPod& pod, Clock::time_point now) {
  std::optional<Clock::time_point>& first = Open(pod, now).first_detour;
  if (!first) first = now;
  return now - *first < kDetourTime;
}

void UnboundPods::Pass(const PendingPod& pod, std::vector<std::uint32_t> best_nodes,
                       Clock::time_point now) {
  Record& record = Open(pod, now);
  if (record.state == PodState::kReserved) return;
  record.pod = pod;
  record.since = now;
  std::sort(best_nodes.begin(), best_nodes.end());
  record.best_nodes = std::move(best_nodes);
  Enter(record, PodState::kPassedFilter);
  if (passed_.size() > kMaxPassed) Rest(*passed_.front());
}

void UnboundPods::Requeue(const std::string& uid) {
  if (StateOf(uid) == PodState::kPassedFilter) Rest(records_.at(uid));
}

void UnboundPods::Reserve(const PendingPod& pod, const std::string& node,
                          const Placement& placement, Clock::time_point now) {
  Record& record = Open(pod, now);
  record.pod = pod;
  record.since = now;
  record.nomination.reset();
  record.reservation = {.node = node, .placement = placement, .updated_at = now};
  Enter(record, PodState::kReserved);
}

void UnboundPods::ResendBinding(const std::string& uid) {
  if (StateOf(uid) != PodState::kReserved) return;
  records_.at(uid).reservation.outcome = Reservation::Outcome::kSending;
}

void UnboundPods::FinishBinding(const std::string& uid, const absl::Status& answer,
                                Clock::time_point now) {
  if (StateOf(uid) != PodState::kReserved) return;  // The watch was quicker than the answer.
  Record& record = records_.at(uid);
  Reservation& reservation = record.reservation;
  if (absl::IsUnknown(answer)) {
    reservation.in_doubt = true;
    reservation.seen_unbound = false;
  }
  if (!answer.ok() && !reservation.in_doubt) return Rest(record);
  reservation.outcome = answer.ok() ? Reservation::Outcome::kBound : Reservation::Outcome::kUnknown;
  reservation.updated_at = now;
}

void UnboundPods::Recheck(const std::string& uid, const std::optional<std::string>& node,
                          Clock::time_point now) {
  if (StateOf(uid) != PodState::kReserved) return;
  Record& record = records_.at(uid);
  Reservation& reservation = record.reservation;
  reservation.updated_at = now;
  if (node == reservation.node) {
    reservation.outcome = Reservation::Outcome::kBound;
    return;
  }
  // One read is not enough. An API server that was frozen takes up the Binding and the read at the
  // same time, and may answer the read first.
  if (node && node->empty() && !std::exchange(reservation.seen_unbound, true)) return;
  Rest(record);
}

bool UnboundPods::Wake(const CachedNode& node) {
  std::set<const Demand*> refused;
  const auto fits = [&](const PendingPod& pod) {
    if (refused.contains(pod.demand.get())) return false;
    if (!node.Rate(pod).refusal) return true;
    // Without holds, a node that refuses one pod refuses every pod with the same demand.
    if (!node.keeps_room()) refused.insert(pod.demand.get());
    return false;
  };
  bool any = false;
  for (auto& [uid, record] : records_) {
    if (record.state != PodState::kWaiting || record.wait.candidates.sampled) continue;
    Wait& wait = record.wait;
    const bool joined = node.joined_at() >= record.since;
    const bool candidate = wait.anywhere || wait.candidates.Has(node.id());
    if (!(joined ? !wait.woken_for.contains(node.id()) : candidate) || !fits(record.pod)) continue;
    any = true;
    wait.woken_for.insert(node.id());
    if (!joined || wait.anywhere) Enter(record, PodState::kWoken);
  }
  return any;
}

void UnboundPods::Expire(Clock::time_point now) {
  for (auto next = records_.begin(); next != records_.end();) {
    Record& record = (next++)->second;
    if (record.state == PodState::kReserved) continue;  // Only the API server can settle it.
    if (record.expected && record.expected->until <= now) {
      record.expected.reset();
      UpdateCharge(record);
    }
    const Clock::duration idle = now - record.since;
    const bool warning_over = record.warned && idle > kWarningLifetime;
    if (warning_over) record.warned = false;
    if (warning_over || (!IsResting(record.state) && idle > kAttemptLifetime)) Rest(record);
  }
}

bool UnboundPods::MarkWarned(const PendingPod& pod, Clock::time_point now) {
  Record& record = Open(pod, now);
  if (IsResting(record.state)) record.since = now;
  return !std::exchange(record.warned, true);
}

PodState UnboundPods::StateOf(const std::string& uid) const {
  const auto found = records_.find(uid);
  return found == records_.end() ? PodState::kQueued : found->second.state;
}

bool UnboundPods::AnyWaitingPodHasClaims() const {
  return std::any_of(records_.begin(), records_.end(), [](const auto& entry) {
    return entry.second.state == PodState::kWaiting && !entry.second.pod.demand->claims.empty();
  });
}

void UnboundPods::ForEachRefusal(absl::FunctionRef<void(Clock::time_point, int)> visit) const {
  for (const auto& [uid, record] : records_) {
    if (record.state == PodState::kWaiting && record.refusals > 0)
      visit(record.since, record.refusals);
  }
}

void UnboundPods::EditWaitingPods(absl::FunctionRef<void(PendingPod&)> edit) {
  for (auto& [uid, record] : records_) {
    if (record.state == PodState::kWaiting) edit(record.pod);
  }
}

const PendingPod* UnboundPods::Find(const std::string& uid, PodState state) const {
  const auto found = records_.find(uid);
  return found != records_.end() && found->second.state == state ? &found->second.pod : nullptr;
}

const Reservation* UnboundPods::FindReservation(const std::string& uid) const {
  return StateOf(uid) == PodState::kReserved ? &records_.at(uid).reservation : nullptr;
}

void UnboundPods::ForEachReservation(
    absl::FunctionRef<void(const PendingPod&, const Reservation&)> visit) const {
  for (const auto& [uid, record] : records_) {
    if (record.state == PodState::kReserved) visit(record.pod, record.reservation);
  }
}

std::string_view UnboundPods::NominatedNodeOf(const std::string& uid) const {
  const auto found = records_.find(uid);
  if (found == records_.end()) return {};
  const std::optional<Nomination>& nomination = found->second.nomination;
  return nomination ? nomination->node : std::string_view();
}

const Candidates* UnboundPods::FindCandidates(const std::string& uid) const {
  const PodState state = StateOf(uid);
  if (state != PodState::kWaiting && state != PodState::kWoken) return nullptr;
  const Wait& wait = records_.at(uid).wait;
  return wait.anywhere ? nullptr : &wait.candidates;
}

bool UnboundPods::IsBeingBound(const std::string& uid, Clock::time_point now) const {
  const PodState state = StateOf(uid);
  return state == PodState::kReserved ||
         (state == PodState::kPassedFilter && now - records_.at(uid).since <= kBindTime);
}

std::optional<UnboundPods::Contested> UnboundPods::ChargeContestants(
    const CachedNode& node, const PendingPod& pod, bool only_by_volume, Clock::time_point now,
    std::optional<Node>& ledger) const {
  std::optional<Contested> contested;
  for (std::size_t at = 0; at < passed_.size(); ++at) {
    const Record& other = *passed_[at];
    if ((only_by_volume || passed_.size() - at > kMaxContestants) && !other.pod.awaits_volume)
      continue;
    if (now - other.since > ContestTime(other.pod) ||
        !std::binary_search(other.best_nodes.begin(), other.best_nodes.end(), node.id()) ||
        other.pod.uid == pod.uid) {
      continue;
    }
    if (!ledger) ledger = node.LedgerFor(pod);
    // Its room may be charged already, as a hold or a nomination.
    const std::span<const Hold> holds = node.OpenHolds();
    if (std::ranges::any_of(holds, [&](const Hold& hold) {
          return hold.IsFor(other.pod.Identity()) && KeepsOut(hold, pod.Identity(), holds);
        })) {
      continue;
    }
    const Verdict verdict = Place(*ledger, *other.pod.demand, nodes_.policy(), nodes_.volumes());
    if (const Fit* fit = std::get_if<Fit>(&verdict)) {
      ledger->Charge(*other.pod.demand, fit->placement);
      contested = {other.since, other.pod.awaits_volume || (contested && contested->by_volume)};
    }
  }
  return contested;
}

std::optional<UnboundPods::Contested> UnboundPods::Contest(const CachedNode& node,
                                                           const PendingPod& pod,
                                                           Clock::time_point now) const {
  std::optional<Node> ledger;
  const std::optional<Contested> contested =
      ChargeContestants(node, pod, /*only_by_volume=*/false, now, ledger);
  if (!contested || !ledger ||
      !Rate(*ledger, *pod.demand, nodes_.policy(), nodes_.volumes()).refusal) {
    return std::nullopt;
  }
  return contested;
}

bool UnboundPods::AnyContestByVolume(Clock::time_point now) const {
  return std::ranges::any_of(passed_, [now](const Record* record) {
    return record->pod.awaits_volume && !record->best_nodes.empty() &&
           now - record->since <= kBindTime;
  });
}

void UnboundPods::SettleContests(
    absl::FunctionRef<bool(const PendingPod&, const CachedNode&)> settle) {
  for (Record* record : passed_) {
    const auto settles = [&](std::uint32_t id) { return settle(record->pod, nodes_.Get(id)); };
    if (record->pod.awaits_volume && std::ranges::any_of(record->best_nodes, settles)) {
      record->best_nodes.clear();
    }
  }
}

std::optional<std::vector<bool>> UnboundPods::CandidatesOfPodsWokenFor(
    const CachedNode& node) const {
  for (const auto& [uid, record] : records_) {
    if (record.wait.woken_for.contains(node.id())) return record.wait.candidates.by_id;
  }
  return std::nullopt;
}

}  // namespace berth::extender
