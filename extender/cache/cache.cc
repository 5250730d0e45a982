#include "extender/cache/cache.h"

#include <fmt/core.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "extender/room/eligibility.h"
#include "extender/room/volume_holds.h"

namespace berth::extender {
namespace {

// How long after a pod has passed filter its bind is worth waiting for. It usually comes within a
// millisecond or two.
constexpr std::chrono::milliseconds kBindPatience{50};

// A pod's author may put 256 KiB into its annotations, and the cache keeps something of every pod.
// This limit is far above any real placement.
constexpr std::size_t kMaxProposedIdBytes = 8 << 10;

// Whether the pod's placement annotation could describe it on some node. BuildNode() would ignore
// any other.
bool IsPlausible(const Placement& proposal, const Demand& demand) {
  std::size_t bytes = 0;
  for (const std::string& id : proposal.disks) bytes += id.size();
  for (const std::string& id : proposal.volume_disks) bytes += id.size();
  return proposal.numa_nodes.size() <= demand.slots[Scope::kNuma].size() &&
         proposal.disks.size() <= demand.slots[Scope::kDisk].size() &&
         proposal.volume_disks.size() <= demand.claims.size() && bytes <= kMaxProposedIdBytes;
}

// A pod whose earlier Binding may still take effect can go only to that Binding's node.
absl::StatusOr<Filtered> PassOnlyReservedNode(const Reservation& reservation,
                                              std::span<const std::string_view> candidates) {
  const auto found = std::find(candidates.begin(), candidates.end(), reservation.node);
  if (found != candidates.end()) {
    return Filtered{.passed = {static_cast<std::size_t>(found - candidates.begin())}};
  }
  return absl::UnavailableError(
      fmt::format("waiting to learn whether the pod was bound to {}", reservation.node));
}

absl::Status NoLongerFits(const std::string& node, const Refusal& refusal, const Demand& demand) {
  return absl::FailedPreconditionError(
      fmt::format("{} no longer fits the pod: {}", node, Describe(refusal, demand)));
}

bool IsOverdue(const Reservation& reservation, Clock::time_point limit) {
  return reservation.outcome != Reservation::Outcome::kSending && reservation.updated_at < limit;
}

}  // namespace

Cache::Cache(const Config& config, TimeSource now)
    : now_(std::move(now)), stale_after_(config.stale_after), nodes_(config.policy) {}

PendingPod Cache::MakePendingPod(const kube::Pod& pod) {
  const auto unbound = [&claims = nodes_.volumes().claims](const std::string& key) {
    const auto claim = claims.find(key);
    return claim == claims.end() || claim->second.volume.empty();
  };
  return {pod.ns,
          pod.name,
          pod.uid,
          demands_.Share(pod.demand),
          pod.demand.NeedsPlacement() && std::ranges::any_of(pod.claims, unbound),
          pod.owner.kind,
          pod.claims};
}

CachedPod Cache::MakeCachedPod(const kube::Pod& pod) {
  const bool proposes = pod.proposal && IsPlausible(*pod.proposal, pod.demand);
  const bool may_have_successor = pod.proposal && !pod.claims.empty() && !pod.owner.kind.empty();
  return {.uid = pod.uid,
          .demand = demands_.Share(pod.demand),
          .proposal = proposes ? std::make_shared<const Placement>(*pod.proposal) : nullptr,
          .traits = (pod.traits.repels.empty() ? traits_ : repellers_).Share(pod.traits),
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
  nodes_.Edit(object.name, [&](CachedNode& node) { return node.SetNode(object, now_()); });
}

void Cache::RemoveNode(std::string_view name) {
  const std::lock_guard lock(mutex_);
  nodes_.Edit(name, [](CachedNode& node) { return node.ClearNode(); });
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
  const CachedPod* known = nodes_.Get(pod.node).FindPod(pod.uid);
  const bool arrives = known == nullptr;
  const bool starts_to_leave = pod.deleting && (arrives || !known->deleting);
  nodes_.Edit(pod.node, [&](CachedNode& node) { return node.PutPod(MakeCachedPod(pod)); });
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
}

void Cache::RemovePod(const kube::Pod& pod) {
  const std::lock_guard lock(mutex_);
  ForgetUnbound(pod.uid);
  const CachedNode& cached = nodes_.Get(pod.node);
  const CachedPod* known = cached.FindPod(pod.uid);
  if (known == nullptr) return;
  HoldForSuccessor(Room(), cached, *known, /*has_ended=*/true);
  nodes_.Edit(pod.node, [&](CachedNode& node) {
    return node.RemovePods([&](const CachedPod& bound) { return bound.uid == pod.uid; });
  });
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
  nodes_.EditAll([this](CachedNode& node) {
    return node.RemovePods([this](const CachedPod& pod) { return pod.listing != listing_; });
  });
}

// Takes the contested nodes out of `shortlist`, unless no other node would be left. If a bind that
// would end a contest is due at any moment, it changes nothing and returns until when to wait.
std::optional<Clock::time_point> Cache::AvoidContestedNodes(
    const PendingPod& pod, std::span<const std::string_view> candidates,
    std::vector<NodeSampler::Choice>& shortlist, Clock::time_point now) const {
  std::vector<NodeSampler::Choice> uncontested;
  for (std::size_t i = 0; i < shortlist.size(); ++i) {
    const auto contest =
        i < UnboundPods::kContestedNodes
            ? unbound_.Contest(nodes_.Get(candidates[shortlist[i].position]), pod, now)
            : std::nullopt;
    if (!contest) {
      uncontested.push_back(shortlist[i]);
    } else if (now < contest->latest + kBindPatience) {
      return contest->latest + kBindPatience;
    }
  }
  if (!uncontested.empty()) shortlist = std::move(uncontested);
  return std::nullopt;
}

absl::StatusOr<Filtered> Cache::Filter(const kube::Pod& pod,
                                       std::span<const std::string_view> candidates) {
  const Clock::time_point deadline = now_() + 2 * kBindPatience;
  std::unique_lock lock(mutex_);
  if (const Reservation* reservation = unbound_.FindReservation(pod.uid)) {
    return PassOnlyReservedNode(*reservation, candidates);
  }
  unschedulable_.NoteScheduler(pod.scheduler);
  const PendingPod pending = MakePendingPod(pod);
  // The scheduler can honour a pod's preferences only among the nodes that it is left with.
  const std::size_t limit = pod.has_preferences ? 0 : policy().shortlist.value_or(50);
  Clock::time_point now = now_();
  Filtered filtered;
  bool any_skipped = false;
  bool volume_contests = false;
  const auto try_node = [&](std::size_t at) -> std::optional<NodeSampler::Suitability> {
    const CachedNode& node = nodes_.Get(candidates[at]);
    const Rating rating = node.Rate(pending);
    if (rating.refusal) {
      filtered.refused.push_back({at, *rating.refusal});
      return std::nullopt;
    }
    // A pod that awaits a volume cannot afford a refused bind. So it gets no contested node at all,
    // and no other pod gets a node that it contests.
    const auto contest = pending.awaits_volume || volume_contests
                             ? unbound_.Contest(node, pending, now)
                             : std::nullopt;
    if (contest && (pending.awaits_volume || contest->by_volume)) {
      any_skipped = true;
      return std::nullopt;
    }
    // Reading the zone costs a cache miss, and without a limit the sampler does not use it.
    return NodeSampler::Suitability{rating.score, limit == 0 ? std::string_view() : node.zone(),
                                    node.softly_tainted()};
  };
  std::vector<NodeSampler::Choice> shortlist;
  while (true) {
    filtered.refused.clear();
    volume_contests = unbound_.AnyContestByVolume(now);
    shortlist = sampler_.Shortlist(candidates, limit, try_node);
    if (pending.awaits_volume) break;
    const auto due = AvoidContestedNodes(pending, candidates, shortlist, now);
    if (!due || *due > deadline) break;
    // The injected clock need not move while this thread waits, so a full wait counts by itself.
    if (contest_ended_.wait_for(lock, *due - now) == std::cv_status::timeout) now = *due;
    now = std::max(now, now_());
  }

  std::vector<std::uint32_t> best_nodes;
  for (const NodeSampler::Choice& choice : shortlist) {
    filtered.passed.push_back(choice.position);
    if (pending.awaits_volume || best_nodes.size() < UnboundPods::kContestedNodes) {
      best_nodes.push_back(nodes_.Get(candidates[choice.position]).id());
    }
  }
  if (!filtered.passed.empty()) {
    unbound_.Pass(pending, std::move(best_nodes), now_());
  } else if (any_skipped) {
    unbound_.Requeue(pod.uid);
    return absl::UnavailableError(
        pending.awaits_volume
            ? "waiting to learn where other pods go, before a volume ties this one to a node"
            : "waiting to learn to which node a volume will tie another pod");
  } else {
    unbound_.Refuse(pending, candidates, now_());
    if (UnschedulablePod* waiting = unschedulable_.Find(pod.uid))
      NoteRefusal(*waiting, candidates, pod.nominated_node, now_());
    // The pod is no longer as good as bound, and must be free to preempt.
    const std::optional<HoldTable::Found> held = holds_.Find(pod.uid);
    if (held && held->hold.reason == Hold::Reason::kVolume) holds_.Remove(pod.uid);
  }
  return filtered;
}

std::vector<Rating> Cache::Rate(const kube::Pod& pod,
                                std::span<const std::string_view> candidates) {
  std::vector<Rating> ratings;
  ratings.reserve(candidates.size());
  const std::lock_guard lock(mutex_);
  const PendingPod pending = MakePendingPod(pod);
  for (const std::string_view name : candidates) ratings.push_back(nodes_.Get(name).Rate(pending));
  return ratings;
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

absl::StatusOr<std::optional<Reservation>> Cache::Reserve(const PendingPod& pod,
                                                          const std::string& node,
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
  // The room is still the pod's, but the kubelet would fail it without the plugin.
  const Report* report = nodes_.Get(node).report();
  if (pod.demand->NeedsSlots() && report != nullptr && report->plugin_stopping) {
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
  holds_.RemoveIf([now](const CachedNode&, const Hold& hold) { return hold.until <= now; });
}

std::vector<std::string> Cache::WakePods() {
  std::unique_lock lock(mutex_);
  NodeTable::Changes changes = nodes_.TakeChanges();
  if (unbound_.waiting_count() == 0) return {};
  if (changes.volumes && unbound_.AnyWaitingPodHasClaims()) {
    nodes_.ForEach([&](const CachedNode& node) {
      const Report* report = node.report();
      if (report != nullptr && !report->volumes.empty()) changes.nodes.insert(node.name());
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
