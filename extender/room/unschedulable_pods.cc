#include "extender/room/unschedulable_pods.h"

#include <algorithm>

namespace berth::extender {

UnschedulablePod& UnschedulablePods::Wait(PendingPod pod, kube::SchedulingNeeds needs,
                                          Clock::time_point since) {
  const auto [entry, created] = pods_.try_emplace(pod.uid);
  UnschedulablePod& waiting = entry->second;
  if (created) waiting.since = since;
  // A pending pod can be given more tolerations, and other labels.
  if (waiting.needs != needs || waiting.pod.traits != pod.traits ||
      waiting.pod.demand != pod.demand)
    waiting.steering = {};
  waiting.pod = std::move(pod);
  waiting.needs = std::move(needs);
  return waiting;
}

void UnschedulablePods::Forget(const std::string& uid) {
  listings_.erase(uid);
  pods_.erase(uid);
}

void UnschedulablePods::ForgetUnlisted(std::uint32_t listing) {
  absl::erase_if(listings_, [listing](const auto& entry) { return entry.second != listing; });
  std::erase_if(pods_, [this](const auto& entry) { return !Contains(entry.first); });
}

UnschedulablePod* UnschedulablePods::Find(const std::string& uid) {
  const auto found = pods_.find(uid);
  return found == pods_.end() ? nullptr : &found->second;
}

std::vector<UnschedulablePod*> UnschedulablePods::InOrder(std::optional<std::string_view> also) {
  std::vector<UnschedulablePod*> pods;
  for (auto& [uid, waiting] : pods_) {
    if (schedulers_.contains(waiting.needs.scheduler) || also == waiting.needs.scheduler)
      pods.push_back(&waiting);
  }
  std::ranges::stable_sort(pods, [](const UnschedulablePod* a, const UnschedulablePod* b) {
    const std::int32_t first = a->pod.demand->priority;
    const std::int32_t second = b->pod.demand->priority;
    return first != second ? first > second : a->since < b->since;
  });
  return pods;
}

}  // namespace berth::extender
