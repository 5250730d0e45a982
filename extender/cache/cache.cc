#include "extender/cache/cache.h"

#include <fmt/core.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "extender/room/eligibility.h"
#include "extender/room/volume_holds.h"

namespace berth::extender {
namespace {

constexpr std::chrono::seconds kLearningInterval{1};

// A pod's author may put 256 KiB into its annotations, and the cache keeps something of every pod.
// This limit is far above any real placement.
constexpr std::size_t kMaxProposedIdBytes = 8 << 10;

// Whether the pod's placement annotation could describe it on some node. BuildNode() would ignore
// any other.
bool IsPlausible(const Placement& proposal, const Demand& demand) {
  std::size_t bytes = 0;
  for (const std::string& id : proposal.disks) bytes += id.size();
  for (const std::string& id : proposal.volume_disks) bytes += id.size();
  return (proposal.possible.empty() || demand.FollowsDevices()) &&
         proposal.numa_nodes.size() <= demand.slots[Scope::kNuma].size() &&
         proposal.disks.size() <= demand.slots[Scope::kDisk].size() &&
         proposal.volume_disks.size() <= demand.claims.size() && bytes <= kMaxProposedIdBytes;
}

absl::Status NoLongerFits(const std::string& node, const Refusal& refusal, const Demand& demand) {
  return absl::FailedPreconditionError(
      fmt::format("{} no longer fits the pod: {}", node, Describe(refusal, demand)));
}

bool IsOverdue(const Reservation& reservation, Clock::time_point limit) {
  return reservation.outcome != Reservation::Outcome::kSending && reservation.updated_at < limit;
}

}  // namespace

Cache::Cache(const Config& config, TimeSource now, bool tries_all_nodes)
    : now_(std::move(now)),
      stale_after_(config.stale_after),
      tries_all_nodes_(tries_all_nodes),
      nodes_(config.policy) {}

std::shared_ptr<const PodTraits> Cache::ShareTraits(const PodTraits& traits) {
  if (traits.relations == nullptr) return traits_.Share(traits);
  // The pods of a StatefulSet differ in their labels, and can still share their relations.
  PodTraits shared = traits;
  shared.relations = relations_.Share(*traits.relations);
  return traits_.Share(shared);
}

PendingPod Cache::MakePendingPod(const kube::Pod& pod) {
  const auto unbound = [&claims = nodes_.volumes().claims](const std::string& key) {
    const auto claim = claims.find(key);
    return claim == claims.end() || claim->second.volume.empty();
  };
  PendingPod pending{pod.ns,
                     pod.name,
                     pod.uid,
                     demands_.Share(pod.demand),
                     pod.demand.NeedsPlacement() && std::ranges::any_of(pod.claims, unbound),
                     pod.owner.kind,
                     pod.claims,
                     ShareTraits(pod.traits)};
  RateQuotas::Totals totals;
  UpdateAllowance(pending, totals);
  return pending;
}

bool Cache::UpdateAllowance(PendingPod& pod, RateQuotas::Totals& totals) {
  Amounts allowance = quotas_.AllowanceOf(pod.ns, *pod.demand, totals);
  any_allowance_ |= !allowance.empty();
  const Amounts& before = pod.demand->rate_allowance;
  if (allowance == before) return false;
  const bool grown = std::ranges::any_of(before, [&](const Amounts::Entry& entry) {
    return allowance.Find(entry.resource).value_or(kUnlimited) > entry.amount;
  });
  Demand demand = *pod.demand;
  demand.rate_allowance = std::move(allowance);
  pod.demand = demands_.Share(demand);
  return grown;
}

// A pod must not preempt on an allowance that others have used up, and must be woken when a quota
// is raised or a pod on any node ends.
void Cache::UpdateAllowancesOfWaitingPods() {
  if (!std::exchange(any_allowance_, false) && quotas_.empty()) return;
  RateQuotas::Totals totals;
  bool grown = false;
  unbound_.EditWaitingPods([&](PendingPod& pod) { grown |= UpdateAllowance(pod, totals); });
  for (UnschedulablePod* waiting : unschedulable_.InOrder()) UpdateAllowance(waiting->pod, totals);
  if (grown) nodes_.EditAll([](CachedNode&) { return true; });
}

void Cache::PutQuota(const std::string& ns, const std::string& name, Amounts hard) {
  const std::lock_guard lock(mutex_);
  quotas_.Put(ns, name, std::move(hard));
}

CachedPod Cache::MakeCachedPod(const kube::Pod& pod) {
  const bool proposes = pod.proposal && IsPlausible(*pod.proposal, pod.demand);
  const bool may_have_successor = pod.proposal && !pod.claims.empty() && !pod.owner.kind.empty();
  return {.uid = pod.uid,
          .demand = demands_.Share(pod.demand),
          .proposal = proposes ? std::make_shared<const Placement>(*pod.proposal) : nullptr,
          .traits = ShareTraits(pod.traits),
          .successor_key = may_have_successor ? std::make_shared<const SuccessorKey>(
                                                    SuccessorKey{pod.name, pod.owner, pod.claims})
                                              : nullptr,
          .deadline = pod.deleting ? now_() + pod.grace_period : Clock::time_point(),
          .lifetime = pod.lifetime,
          .admitted = pod.admitted,
          .running = pod.phase == kube::Pod::Phase::kRunning,
          .deleting = pod.deleting,
          .listing = listing_};
}

void Cache::PutNode(const kube::NodeObject& object) {
  const std::lock_guard lock(mutex_);
  nodes_.PutNode(object, now_());
}

void Cache::RemoveNode(std::string_view name) {
  const std::lock_guard lock(mutex_);
  nodes_.RemoveNode(name);
}

void Cache::PutReport(kube::NodeBerth berth, std::optional<Clock::duration> age) {
  const std::string name = berth.name;
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = now_();
  nodes_.Edit(name, [&](CachedNode& node) {
    const bool changed = node.SetReport(std::move(berth), age, now);
    return node.ExpireReportBefore(now - stale_after_) || changed;
  });
}

void Cache::RemoveReport(std::string_view name) {
  const std::lock_guard lock(mutex_);
  nodes_.Edit(name, [](CachedNode& node) { return node.ClearReport(); });
}

void Cache::PutService(const std::string& ns, const std::string& name, Requirements selector) {
  const std::lock_guard lock(mutex_);
  services_.Put(ns, name, std::move(selector));
}

void Cache::PutVolume(Volume volume) {
  const std::string name = volume.name;
  const std::lock_guard lock(mutex_);
  nodes_.SetVolume(name, std::move(volume));
}

void Cache::RemoveVolume(const std::string& name) {
  const std::lock_guard lock(mutex_);
  nodes_.SetVolume(name, std::nullopt);
}

void Cache::PutClaim(const std::string& key, Claim claim) {
  const std::lock_guard lock(mutex_);
  nodes_.SetClaim(key, std::move(claim));
}

void Cache::RemoveClaim(const std::string& key) {
  const std::lock_guard lock(mutex_);
  nodes_.SetClaim(key, std::nullopt);
}

void Cache::ForgetUnbound(const std::string& uid) {
  unbound_.Forget(uid);
  unschedulable_.Forget(uid);
  const std::optional<HoldTable::Found> held = holds_.Find(uid);
  if (held && held->hold.reason != Hold::Reason::kRestart) holds_.Remove(uid);
  contest_ended_.notify_all();
}

void Cache::PutBoundPod(const kube::Pod& pod) {
  if (pod.demand.spare) lends_ = true;
  const CachedPod* known = nodes_.Get(pod.node).FindPod(pod.uid);
  const bool arrives = known == nullptr;
  const bool starts_to_leave = pod.deleting && (arrives || !known->deleting);
  nodes_.PutPod(pod.node, MakeCachedPod(pod));
  ForgetUnbound(pod.uid);
  const CachedNode& node = nodes_.Get(pod.node);
  if (arrives) NoteSuccessor(holds_, node, pod.Identity());
  if (starts_to_leave) HoldForSuccessor(Room(), node, *node.FindPod(pod.uid), /*has_ended=*/false);
}

void Cache::PutPod(const kube::Pod& pod) {
  if (pod.phase == kube::Pod::Phase::kEnded) return RemovePod(pod);
  const std::lock_guard lock(mutex_);
  if (!pod.node.empty()) return PutBoundPod(pod);
  // It can never be bound, and a finalizer may keep it, with its nomination, for ever.
  if (pod.deleting) return ForgetUnbound(pod.uid);
  unschedulable_.See(pod.uid, listing_);
  if (!pod.nominated_node.empty() || unbound_.Contains(pod.uid)) {
    unbound_.Nominate(MakePendingPod(pod), pod.nominated_node, listing_, now_());
  }
  if (UnschedulablePod* waiting = unschedulable_.Find(pod.uid))
    NoteNomination(Room(), *waiting, pod.nominated_node);
}

void Cache::RemovePod(const kube::Pod& pod) {
  const std::lock_guard lock(mutex_);
  ForgetUnbound(pod.uid);
  const CachedNode& cached = nodes_.Get(pod.node);
  const CachedPod* known = cached.FindPod(pod.uid);
  if (known == nullptr) return;
  HoldForSuccessor(Room(), cached, *known, /*has_ended=*/true);
  nodes_.RemovePods(pod.node, [&](const CachedPod& bound) { return bound.uid == pod.uid; });
}

void Cache::AdoptWaitingPod(const kube::Pod& pod) {
  if (!pod.node.empty() || pod.deleting) return;
  const std::lock_guard lock(mutex_);
  unbound_.Adopt(MakePendingPod(pod), now_());
  any_adopted_ |= policy().preemption || policy().reserve_after.count() > 0;
}

void Cache::ReconsiderAllNodes() {
  const std::lock_guard lock(mutex_);
  nodes_.EditAll([](CachedNode&) { return true; });
}

void Cache::BeginPodList() {
  const std::lock_guard lock(mutex_);
  ++listing_;
}

void Cache::EndPodList() {
  const std::lock_guard lock(mutex_);
  unbound_.DropUnlistedNominations(listing_);
  unschedulable_.ForgetUnlisted(listing_);
  const RoomContext room = Room();
  nodes_.ForEach([&](const CachedNode& node) {
    for (const CachedPod& pod : node.pods()) {
      if (pod.listing != listing_) HoldForSuccessor(room, node, pod, /*has_ended=*/true);
    }
  });
  nodes_.ForEach([this](const CachedNode& node) {
    nodes_.RemovePods(node.name(),
                      [this](const CachedPod& pod) { return pod.listing != listing_; });
  });
}

bool Cache::MarkWarned(const kube::Pod& pod) {
  const std::lock_guard lock(mutex_);
  return unbound_.MarkWarned(MakePendingPod(pod), now_());
}

std::optional<PendingPod> Cache::FindPassedPod(const std::string& uid) const {
  const std::lock_guard lock(mutex_);
  const PendingPod* pod = unbound_.Find(uid, PodState::kPassedFilter);
  return pod != nullptr ? std::optional(*pod) : std::nullopt;
}

PendingPod Cache::ToPendingPod(const kube::Pod& pod) {
  const std::lock_guard lock(mutex_);
  return MakePendingPod(pod);
}

// Keeps clear of all the room that others are waiting for, if the pod fits beside it.
Verdict Cache::PlaceBesideHolds(const CachedNode& node, const PendingPod& pod,
                                const Volumes& claims, std::span<const CachedPod> joining) const {
  using enum CachedNode::Respect;
  const auto place = [&](const Node& ledger) {
    return Place(ledger, *pod.demand, policy(), claims);
  };
  std::optional<Node> ledger = node.LedgerFor(pod, kEverybody, joining);
  const bool contested =
      unbound_.ChargeContestants(node, pod, /*only_by_volume=*/true, now_(), ledger).has_value();
  Verdict verdict = place(*ledger);
  if (std::holds_alternative<Fit>(verdict) || !(contested || node.keeps_room())) return verdict;
  verdict = place(node.LedgerFor(pod, kPrior, joining));
  if (std::holds_alternative<Refusal>(verdict) &&
      std::holds_alternative<Fit>(place(node.LedgerFor(pod, kNobody, joining)))) {
    return Refusal{Refusal::Code::kRoomHeld};
  }
  return verdict;
}

absl::StatusOr<std::optional<Reservation>> Cache::Reserve(PendingPod pod, const std::string& node,
                                                          const Volumes& claims,
                                                          std::span<const kube::Pod> unseen) {
  const absl::Cleanup notify = [this] { contest_ended_.notify_all(); };
  const std::lock_guard lock(mutex_);
  if (unbound_.StateOf(pod.uid) == PodState::kReserved) return ReserveAgain(pod, node);
  const absl::Cleanup unless_reserved = [&] { unbound_.Requeue(pod.uid); };

  const CachedNode& cached = nodes_.Get(node);
  if (cached.FindPod(pod.uid) != nullptr) return std::nullopt;
  std::vector<CachedPod> joining;
  for (const kube::Pod& other : unseen) {
    if (other.uid == pod.uid) return std::nullopt;
    joining.push_back(MakeCachedPod(other));
  }
  RateQuotas::Totals totals;
  UpdateAllowance(pod, totals);
  const Verdict verdict = PlaceBesideHolds(cached, pod, claims, joining);
  if (const Refusal* refusal = std::get_if<Refusal>(&verdict)) {
    return NoLongerFits(node, *refusal, *pod.demand);
  }
  unbound_.Reserve(pod, node, std::get<Fit>(verdict).placement, now_());
  return *unbound_.FindReservation(pod.uid);
}

absl::StatusOr<std::optional<Reservation>> Cache::ReserveAgain(const PendingPod& pod,
                                                               const std::string& node) {
  const Reservation& earlier = *unbound_.FindReservation(pod.uid);
  if (earlier.node != node || earlier.outcome == Reservation::Outcome::kSending) {
    return absl::AbortedError("an earlier bind to " + earlier.node + " is not settled");
  }
  if (earlier.outcome == Reservation::Outcome::kBound) return std::nullopt;
  // The room is still the pod's, so nothing else is checked again.
  if (nodes_.Get(node).MustWaitForPlugin(*pod.demand)) {
    return absl::FailedPreconditionError(node +
                                         " no longer fits the pod: its Berth plugin is stopping");
  }
  unbound_.ResendBinding(pod.uid);
  return earlier;
}

void Cache::AbandonBind(const std::string& uid) {
  const std::lock_guard lock(mutex_);
  unbound_.Requeue(uid);
  contest_ended_.notify_all();
}

void Cache::FinishBinding(const std::string& uid, const absl::Status& answer) {
  const std::lock_guard lock(mutex_);
  unbound_.FinishBinding(uid, answer, now_());
}

std::vector<std::string> Cache::OverdueReservations(Clock::duration age) const {
  std::vector<std::string> uids;
  const std::lock_guard lock(mutex_);
  const Clock::time_point limit = now_() - age;
  unbound_.ForEachReservation([&](const PendingPod& pod, const Reservation& reservation) {
    if (IsOverdue(reservation, limit)) uids.push_back(pod.uid);
  });
  return uids;
}

std::optional<ReservedPod> Cache::FindOverdueReservation(const std::string& uid,
                                                         Clock::duration age) const {
  const std::lock_guard lock(mutex_);
  const Reservation* reservation = unbound_.FindReservation(uid);
  if (reservation == nullptr || !IsOverdue(*reservation, now_() - age)) return std::nullopt;
  return ReservedPod{*unbound_.Find(uid, PodState::kReserved), *reservation};
}

void Cache::Recheck(const ReservedPod& asked, const std::optional<std::string>& node) {
  const std::lock_guard lock(mutex_);
  const Reservation* reservation = unbound_.FindReservation(asked.pod.uid);
  if (reservation != nullptr && reservation->outcome != Reservation::Outcome::kSending &&
      reservation->updated_at == asked.reservation.updated_at) {
    unbound_.Recheck(asked.pod.uid, node, now_());
  }
}

void Cache::Expire() {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = now_();
  nodes_.Refresh(now - stale_after_);
  unbound_.Expire(now);
  UpdateAllowancesOfWaitingPods();
  holds_.RemoveIf([now](const CachedNode&, const Hold& hold) { return hold.until <= now; });
  if (now < next_lesson_) return;
  next_lesson_ = now + kLearningInterval;
  nodes_.LearnPodMix();
}

std::vector<std::string> Cache::WakePods() {
  std::unique_lock lock(mutex_);
  NodeTable::Changes changes = nodes_.TakeChanges();
  if (unbound_.waiting_count() == 0) return {};
  if (changes.volumes && unbound_.AnyWaitingPodHasClaims()) {
    nodes_.ForEach([&](const CachedNode& node) {
      const Report* report = node.report();
      const auto provisions = [](const Disk& disk) { return !disk.storage_classes.empty(); };
      if (report != nullptr &&
          (!report->volumes.empty() || std::ranges::any_of(report->disks, provisions))) {
        changes.nodes.insert(node.name());
      }
    });
  }
  lock.unlock();

  std::vector<std::string> fitting;
  for (const std::string& name : changes.nodes) {
    // The lock is taken for each node, so that the verbs get their turn in between.
    const std::lock_guard node_lock(mutex_);
    const CachedNode& node = nodes_.Get(name);
    if (node.exists() && unbound_.Wake(node)) fitting.push_back(name);
  }
  return fitting;
}

bool Cache::OwesWakeUp(std::string_view node) const {
  const std::lock_guard lock(mutex_);
  return unbound_.CandidatesOfPodsWokenFor(nodes_.Get(node)).has_value();
}

std::optional<std::string> Cache::SubstituteForWakeUp(std::string_view node,
                                                      std::size_t turn) const {
  const std::lock_guard lock(mutex_);
  const auto candidates = unbound_.CandidatesOfPodsWokenFor(nodes_.Get(node));
  if (!candidates) return std::nullopt;
  std::vector<std::string_view> preferred;
  std::vector<std::string_view> others;
  nodes_.ForEach([&](const CachedNode& other) {
    if (!other.exists() || other.name() == node) return;
    const bool candidate = other.id() < candidates->size() && (*candidates)[other.id()];
    (candidate ? preferred : others).push_back(other.name());
  });
  preferred.insert(preferred.end(), others.begin(), others.end());
  if (preferred.empty()) return std::nullopt;
  return std::string(preferred[turn % preferred.size()]);
}

void Cache::VisitNode(std::string_view name,
                      absl::FunctionRef<void(const CachedNode&)> visit) const {
  const std::lock_guard lock(mutex_);
  visit(nodes_.Get(name));
}

void Cache::VisitNodes(absl::FunctionRef<void(const CachedNode&)> visit) const {
  const std::lock_guard lock(mutex_);
  nodes_.ForEach(visit);
}

void Cache::VisitRefusals(
    absl::FunctionRef<void(Clock::time_point latest, int count)> visit) const {
  const std::lock_guard lock(mutex_);
  unbound_.ForEachRefusal(visit);
}

std::optional<std::string> Cache::AnyNode(std::size_t turn) const {
  const std::lock_guard lock(mutex_);
  for (std::size_t step = 0; step < nodes_.id_limit(); ++step) {
    const CachedNode& node = nodes_.Get((turn + step) % nodes_.id_limit());
    if (node.exists()) return node.name();
  }
  return std::nullopt;
}

std::size_t Cache::CountBoundPods() const {
  std::size_t count = 0;
  VisitNodes([&](const CachedNode& node) { count += node.pods().size(); });
  return count;
}

std::size_t Cache::CountWaitingPods() const {
  const std::lock_guard lock(mutex_);
  return unbound_.waiting_count();
}

PodState Cache::StateOf(const std::string& uid) const {
  const std::lock_guard lock(mutex_);
  return unbound_.StateOf(uid);
}

}  // namespace berth::extender
