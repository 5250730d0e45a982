#include "deviceplugin/allocation/pod_identifier.h"

#include <fmt/core.h>

#include <utility>

#include "support/log.h"

namespace berth::plugin {
namespace {

// Whether the pod asks for slots of this kind that the kubelet has not given to it yet.
bool Lacks(const kube::Pod& pod, const ListedPod& listed, const Snapshot& snapshot, Scope kind) {
  if (pod.phase == kube::Pod::Phase::kEnded || pod.demand.requests[SlotResource(kind)] == 0)
    return false;
  for (const ListedPod::Container& container : listed.containers) {
    for (const Container& asking : pod.device_containers) {
      if (asking.name == container.name && asking.requests[SlotResource(kind)] > 0 &&
          container.slots[kind].empty()) {
        return true;
      }
    }
  }
  // Any other slots that it lacks are for plain init containers, which the kubelet does not list.
  const Assignment* assignment = snapshot.AssignmentOf(pod);
  const std::size_t held = std::max(listed.Slots(kind).size(),
                                    assignment != nullptr ? assignment->slots[kind].size() : 0);
  return !pod.admitted && static_cast<Amount>(held) < pod.demand.requests[SlotResource(kind)];
}

// Whether the listed pod is certainly `pod`, and not a newer pod with the same name. The kubelet
// keeps ids by UID, so matching ids prove that.
bool HoldsItsIds(const kube::Pod& pod, const ListedPod& listed, const Snapshot& snapshot) {
  const Assignment* assignment = snapshot.AssignmentOf(pod);
  const auto holds = [&](Scope kind) {
    return !assignment->slots[kind].empty() && assignment->slots[kind] == listed.Slots(kind);
  };
  return assignment != nullptr && (holds(Scope::kNuma) || holds(Scope::kDisk));
}

bool IsHalfServed(const Assignment& assignment) {
  return assignment.pod && !assignment.gone && std::ranges::any_of(kPoolKinds, [&](Scope kind) {
           return std::ssize(assignment.slots[kind]) <
                  assignment.pod->demand.requests[SlotResource(kind)];
         });
}

// Returns the pod that the kubelet will probably admit next. It takes the oldest first.
PodPtr NextToBeAdmitted(const Snapshot& snapshot) {
  PodPtr next;
  for (const auto& [uid, pod] : *snapshot.pods) {
    if (!AwaitsSlots(*pod) || snapshot.AssignmentOf(*pod) != nullptr) continue;
    if (!next || pod->created < next->created) next = pod;
  }
  return next;
}

}  // namespace

PodIdentifier::~PodIdentifier() {
  if (early_answer_.valid()) early_answer_.wait();
}

void PodIdentifier::BeginCall(const Snapshot& snapshot) {
  early_key_.clear();
  // Behind a question that is still unanswered, a new one would only wait longer.
  if (early_answer_.valid() && !IsReady(early_answer_)) return;
  // The last call's pod needs no second confirmation for its other resource.
  const auto last = snapshot.assignments->find(last_);
  if (last != snapshot.assignments->end() && IsHalfServed(last->second)) return;
  const PodPtr pod = NextToBeAdmitted(snapshot);
  if (!pod) return;
  early_key_ = pod->Key();
  early_answer_ = queue_.Submit([this, pod] { return source_.Get(pod->ns, pod->name); });
}

absl::StatusOr<PodPtr> PodIdentifier::Confirm(const ListedPod& listed) {
  if (listed.Key() != early_key_) return source_.Get(listed.ns, listed.name);
  early_key_.clear();
  return early_answer_.get();
}

absl::StatusOr<PodPtr> PodIdentifier::Identify(const Snapshot& snapshot, Scope kind) {
  const std::string last = std::exchange(last_, {});
  const Clock::time_point start = Clock::now();
  BERTH_ASSIGN_OR_RETURN(const std::vector<ListedPod> listing, kubelet_.ListPods());
  const Clock::time_point listed_at = Clock::now();
  ++lists_;
  std::map<std::string, std::int64_t> lacking;
  std::vector<PodPtr> candidates;
  absl::Status api;
  const PodsByName known_pods(snapshot);
  for (const ListedPod& listed : listing) {
    const auto lacks = [&](const PodPtr& pod, Scope resource) {
      return pod && Lacks(*pod, listed, snapshot, resource);
    };
    // The name may have passed to a new pod that the watch has not shown yet, so ask. If that new
    // pod is the first of its name to want a slot, the watch catches up within the caller's
    // retries.
    PodPtr pod = known_pods.Find(listed.ns, listed.name);
    if (pod && !lacks(pod, Scope::kNuma) && !lacks(pod, Scope::kDisk)) continue;
    const bool half_served = pod && pod->kubelet_uid == last && HoldsItsIds(*pod, listed, snapshot);
    if (api.ok() && !half_served) {
      const absl::StatusOr<PodPtr> fresh = Confirm(listed);
      api = fresh.status();
      if (api.ok()) pod = *fresh;
    }
    if (!lacks(pod, Scope::kNuma) && !lacks(pod, Scope::kDisk)) continue;
    // Without the API server's word, a pod that has run already may have been replaced by a new pod
    // with the same name.
    if (!api.ok() && pod->admitted) continue;
    const auto known = first_lacking_.find(pod->kubelet_uid);
    lacking[pod->kubelet_uid] = known != first_lacking_.end() ? known->second : lists_;
    if (lacks(pod, kind)) candidates.push_back(pod);
  }
  first_lacking_ = std::move(lacking);

  // A pod that has run lacks ids only if it started before the plugin did, or is admitted again.
  const auto rank = [&](const PodPtr& pod) {
    return std::pair(!pod->admitted, first_lacking_.at(pod->kubelet_uid));
  };
  std::sort(candidates.begin(), candidates.end(),
            [&](const PodPtr& a, const PodPtr& b) { return rank(a) > rank(b); });
  if (candidates.empty()) {
    BERTH_RETURN_IF_ERROR(api);
    return absl::NotFoundError(
        fmt::format("the kubelet lists no pod that lacks {}", SlotResource(kind).name()));
  }
  if (candidates.size() > 1 && rank(candidates[0]) == rank(candidates[1]) &&
      candidates[0]->kubelet_uid != candidates[1]->kubelet_uid) {
    return absl::AbortedError(fmt::format("both {} and {} lack {}", candidates[0]->Key(),
                                          candidates[1]->Key(), SlotResource(kind).name()));
  }
  last_ = candidates[0]->kubelet_uid;
  using Milliseconds = std::chrono::duration<double, std::milli>;
  LogDebug("{} is for {}: listed in {:.2f} ms, confirmed in {:.2f} ms", SlotResource(kind).name(),
           candidates[0]->Key(), Milliseconds(listed_at - start).count(),
           Milliseconds(Clock::now() - listed_at).count());
  return candidates[0];
}

}  // namespace berth::plugin
