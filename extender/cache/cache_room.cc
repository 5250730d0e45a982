// The Cache's methods about holds, victims and steering.
#include "extender/cache/cache.h"
#include "extender/room/collecting.h"
#include "extender/room/eligibility.h"
#include "extender/room/preemption.h"
#include "extender/room/volume_holds.h"

namespace berth::extender {
namespace {

// For how long a pod is no victim after the API server has refused to evict it.
constexpr std::chrono::seconds kExemptTime{15};
// A hold can arrive, on the watch of NodeBerths, a moment before its pod does.
constexpr std::chrono::seconds kUnknownPodTime{5};

// In a large cluster, the node where the pod's room is ready may not be in the scheduler's sample.
void SteerToHeldRoom(const RoomContext& room, UnschedulablePod& waiting) {
  const std::optional<HoldTable::Found> held = room.holds.Find(waiting.pod.uid);
  const Candidates* passed = room.unbound.FindCandidates(waiting.pod.uid);
  if (held && passed != nullptr && passed->sampled &&
      !waiting.wrong_guesses.Contains(held->node.name()) &&
      !held->node.LacksAllocatableFor(*waiting.pod.demand) &&
      !held->node.Rate(waiting.pod).refusal) {
    StartTrial(room, waiting, held->node);
  }
}

// The scheduler keeps a pod's nomination when a preemption comes to nothing, and both it and Berth
// would go on keeping that room.
bool HasIdleNomination(const RoomContext& room, const UnschedulablePod& waiting) {
  const std::string_view name = room.unbound.NominatedNodeOf(waiting.pod.uid);
  if (name.empty() || !(room.nodes.policy().preemption || waiting.was_nominated) ||
      !room.WasAskedAbout(waiting) || waiting.trial || room.IsBeingBound(waiting)) {
    return false;
  }
  const CachedNode& node = room.nodes.Get(name);
  const auto may_be_victim = [&](const CachedPod& pod) {
    return pod.deleting && pod.demand->priority < waiting.pod.demand->priority;
  };
  return node.FindHold(waiting.pod.uid) == nullptr &&
         std::ranges::none_of(node.pods(), may_be_victim) &&
         (node.Rate(waiting.pod).refusal || waiting.wrong_guesses.Contains(name));
}

}  // namespace

RoomContext Cache::Room() {
  return {nodes_,    unbound_, holds_,  budgets_, budgets_known_,
          services_, notices_, trials_, now_(),   lends_};
}

void Cache::PutStoredHolds(const std::string& node, kube::StoredHolds stored) {
  const std::lock_guard lock(mutex_);
  holds_.Import(node, std::move(stored));
}

void Cache::PutBudget(DisruptionBudget budget) {
  const std::lock_guard lock(mutex_);
  budgets_.Put(std::move(budget));
}

void Cache::RemoveBudget(const std::string& ns, const std::string& name) {
  const std::lock_guard lock(mutex_);
  budgets_.Remove(ns, name);
}

void Cache::NoteBudgetsListed() {
  const std::lock_guard lock(mutex_);
  budgets_known_ = true;
}

void Cache::PutUnschedulablePod(const kube::Pod& pod, kube::SchedulingNeeds needs,
                                Clock::duration age) {
  const std::lock_guard lock(mutex_);
  if (!unschedulable_.Contains(pod.uid)) return;
  unschedulable_.Wait(MakePendingPod(pod), std::move(needs), now_() - age);
  const Candidates* passed = unbound_.FindCandidates(pod.uid);
  if (passed != nullptr && passed->sampled) steering_.Add(pod.uid);
}

std::optional<Victims> Cache::Preempt(const kube::Pod& pod, kube::SchedulingNeeds needs,
                                      std::span<const Victims> proposals) {
  const std::lock_guard lock(mutex_);
  unschedulable_.NoteScheduler(pod.scheduler);
  UnschedulablePod& waiting = unschedulable_.Wait(MakePendingPod(pod), std::move(needs), now_());
  waiting.proposed_for = true;
  // If filter had been called with this nomination, the trial would be over.
  if (waiting.trial && waiting.trial->nominates)
    NoteAttempt(waiting, {}, pod.nominated_node, now_());
  std::optional<Victims> victims = AnswerProposals(Room(), waiting, proposals);
  // Only the watch would tell when the pod is gone, and it may have told already.
  if (!unschedulable_.Contains(pod.uid)) unschedulable_.Forget(pod.uid);
  return victims;
}

void Cache::PlanRoom() {
  const std::lock_guard lock(mutex_);
  const RoomContext room = Room();
  holds_.RemoveIf([&](const CachedNode&, const Hold& hold) {
    return hold.reason != Hold::Reason::kRestart && !unschedulable_.Contains(hold.uid) &&
           room.now - hold.since > kUnknownPodTime;
  });
  ReviewVolumeHolds(room);
  const std::vector<UnschedulablePod*> pods = unschedulable_.InOrder();
  for (UnschedulablePod* waiting : pods) {
    ExpireTrials(*waiting, room.now);
    SteerToHeldRoom(room, *waiting);
  }
  steering_.StartSweep(nodes_, pods);
  // Spare pods yield to the default scheduler's pods too.
  PlanPreemptions(room, room.lends ? unschedulable_.InOrder("default-scheduler") : pods);
  PlanCollecting(room, pods);
  for (UnschedulablePod* waiting : pods) {
    const bool idle = HasIdleNomination(room, *waiting);
    if (!std::exchange(waiting->nomination_idle, idle) && idle) trials_.push_back(waiting->pod.uid);
  }
  // Only a call of filter shows which nodes an adopted pod can use, and so whom it may preempt.
  if (!any_adopted_) return;
  nodes_.ForEach([&](const CachedNode& node) {
    if (node.exists() && std::exchange(any_adopted_, false))
      notices_.push_back({.kind = Notice::Kind::kRetry, .name = node.name()});
  });
}

void Cache::SteerPods() {
  const std::lock_guard lock(mutex_);
  steering_.Work(Room(), unschedulable_);
}

void Cache::SteerAfterFailedBind(const std::string& uid, const std::string& node) {
  const std::lock_guard lock(mutex_);
  const UnschedulablePod* waiting = unschedulable_.Find(uid);
  const std::uint32_t id = nodes_.IdOf(node);
  if (waiting == nullptr || !waiting->was_nominated || id == NodeTable::kNoId) return;
  Candidates passed{std::vector<bool>(nodes_.id_limit()), now_(), /*sampled=*/true};
  passed.by_id[id] = true;
  unbound_.Refuse(waiting->pod, std::move(passed), now_());
  steering_.Add(uid);
}

std::vector<std::string> Cache::TakeTrials() {
  const std::lock_guard lock(mutex_);
  return std::exchange(trials_, {});
}

std::vector<Notice> Cache::TakeNotices() {
  const std::lock_guard lock(mutex_);
  return std::exchange(notices_, {});
}

std::optional<EvictionOrder> Cache::FindVictimsOf(const std::string& uid) const {
  const std::lock_guard lock(mutex_);
  // The pod may have found room elsewhere meanwhile.
  if (unbound_.IsBeingBound(uid, now_())) return std::nullopt;
  return extender::FindVictimsOf(holds_, uid);
}

std::optional<EvictionOrder> Cache::FindVictimsOfShortfall(std::string_view node) {
  const std::lock_guard lock(mutex_);
  return extender::FindVictimsOfShortfall(Room(), nodes_.Get(node));
}

std::optional<Trial> Cache::FindTrial(const std::string& uid) {
  const std::lock_guard lock(mutex_);
  const UnschedulablePod* waiting = unschedulable_.Find(uid);
  if (waiting != nullptr && HasIdleNomination(Room(), *waiting))
    return Trial{waiting->pod.ns, waiting->pod.name, "", true};
  if (waiting == nullptr || !waiting->trial) return std::nullopt;
  return Trial{waiting->pod.ns, waiting->pod.name, waiting->trial->node, waiting->trial->nominates};
}

void Cache::ExemptFromEviction(std::string_view node, std::string_view uid) {
  const std::lock_guard lock(mutex_);
  nodes_.Edit(node, [&](CachedNode& cached) {
    cached.Exempt(uid, now_() + kExemptTime);
    return false;
  });
}

std::optional<Hold> Cache::FindHold(const std::string& uid) const {
  const std::lock_guard lock(mutex_);
  const std::optional<HoldTable::Found> held = holds_.Find(uid);
  return held ? std::optional(held->hold) : std::nullopt;
}

void Cache::NoteWantedPods(const std::string& uid, std::int64_t wanted) {
  const std::lock_guard lock(mutex_);
  extender::NoteWantedPods(holds_, uid, wanted);
}

std::set<std::string> Cache::TakeNodesWithUnsavedHolds() {
  const std::lock_guard lock(mutex_);
  return holds_.TakeUnsaved();
}

kube::StoredHolds Cache::HoldsOn(std::string_view node) const {
  const std::lock_guard lock(mutex_);
  const std::span<const Hold> holds = nodes_.Get(node).holds();
  return {holds_.writer(), {holds.begin(), holds.end()}};
}

void Cache::VisitHolds(absl::FunctionRef<void(const Hold&)> visit) const {
  const std::lock_guard lock(mutex_);
  holds_.ForEach([&](const CachedNode&, const Hold& hold) { visit(hold); });
}

}  // namespace berth::extender
