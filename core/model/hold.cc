#include "core/model/hold.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace berth {

bool Hold::IsFor(const PodIdentity& pod) const {
  if (reason != Reason::kRestart) return pod.uid == uid;
  // A Deployment's next pod has another ReplicaSet, so the owner's name cannot be compared.
  return pod.uid != uid && pod.owner_kind == owner.kind &&
         std::ranges::find_first_of(claims, pod.claims) != claims.end();
}

std::string_view ReasonName(Hold::Reason reason) {
  constexpr std::string_view kNames[] = {"volume", "restart", "preemption", "collecting"};
  return kNames[static_cast<int>(reason)];
}

std::optional<Hold::Reason> ReasonNamed(std::string_view name) {
  for (const Hold::Reason reason : Hold::kReasons) {
    if (ReasonName(reason) == name) return reason;
  }
  return std::nullopt;
}

std::string Describe(const Hold& hold) {
  std::string pod = fmt::format("{}/{}", hold.ns, hold.name);
  switch (hold.reason) {
    case Hold::Reason::kVolume:
      return pod + ", whose volume is being bound";
    case Hold::Reason::kRestart:
      return "the successor of " + pod;
    case Hold::Reason::kPreemption:
      return pod + (hold.awaited.empty() ? ", which waits for terminating pods"
                                         : ", which has preempted pods");
    case Hold::Reason::kCollecting:
      return pod + ", which collects room as pods end";
  }
  return pod;
}

bool KeepsOut(const Hold& hold, const PodIdentity& pod, std::span<const Hold> holds) {
  if (hold.IsFor(pod)) return false;
  if (hold.demand->priority != pod.priority) return hold.demand->priority > pod.priority;
  // Without an order, two pods whose holds do not both fit would keep each other out.
  return std::ranges::none_of(holds, [&](const Hold& own) {
    return own.IsFor(pod) &&
           std::tie(own.reason, own.since, own.uid) < std::tie(hold.reason, hold.since, hold.uid);
  });
}

}  // namespace berth
