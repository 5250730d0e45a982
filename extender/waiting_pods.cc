#include "extender/waiting_pods.h"

#include <algorithm>

namespace berth::extender {
namespace {

// The scheduler tries every waiting pod again after five minutes.
constexpr std::chrono::minutes kLifetime{10};
// A sweep of the scratch folders, and the slow fall of a published figure.
constexpr std::chrono::seconds kVictimsRoomTime{90};

}  // namespace

void WaitingPods::Add(const Cluster& cluster, const Applicant& pod,
                      std::span<const std::string_view> refused, std::string_view nominated) {
  Waiter& waiter = pods_[pod.uid];
  const std::optional<Clock::time_point> due = waiter.victims_room_due;
  waiter = {pod, Clock::now()};
  if (nominated.empty() && due > waiter.since) waiter.victims_room_due = due;
  for (const std::string_view name : refused) {
    if (name == nominated) waiter.victims_room_due = due.value_or(waiter.since + kVictimsRoomTime);
    const std::uint32_t id = cluster.node(name).id();
    if (id == Cluster::kNoId) continue;
    if (id >= waiter.refused.size()) waiter.refused.resize(id + 1);
    waiter.refused[id] = true;
  }
}

void WaitingPods::Adopt(const Applicant& pod) {
  pods_[pod.uid] = {.pod = pod, .since = Clock::now(), .anywhere = true};
}

void WaitingPods::Expire(Clock::time_point now) {
  std::erase_if(pods_, [now](const auto& entry) { return now - entry.second.since > kLifetime; });
}

bool WaitingPods::TakeFitting(const CachedNode& node) {
  std::set<const Demand*> hopeless;
  const auto fits = [&](const Applicant& pod) {
    if (hopeless.contains(pod.demand.get())) return false;
    if (!node.Rate(pod).refusal) return true;
    // Without nominees, a refusal of one pod is a refusal of all with its demand.
    if (!node.has_nominees()) hopeless.insert(pod.demand.get());
    return false;
  };
  bool any = false;
  for (auto next = pods_.begin(); next != pods_.end();) {
    const auto at = next++;
    Waiter& waiter = at->second;
    const bool joined = node.known_since() >= waiter.since;
    const bool news = joined ? !waiter.told.contains(node.id())
                             : waiter.anywhere ||
                                   (node.id() < waiter.refused.size() && waiter.refused[node.id()]);
    if (!news || !fits(waiter.pod)) continue;
    any = true;
    if (joined && !waiter.anywhere) {
      waiter.told.insert(node.id());
    } else {
      pods_.erase(at);
    }
  }
  return any;
}

std::optional<Clock::time_point> WaitingPods::VictimsRoomDue(const std::string& uid,
                                                             Clock::time_point now) const {
  const auto found = pods_.find(uid);
  if (found == pods_.end() || found->second.victims_room_due <= now) return std::nullopt;
  return found->second.victims_room_due;
}

bool WaitingPods::AnyHasClaims() const {
  return std::any_of(pods_.begin(), pods_.end(),
                     [](const auto& entry) { return !entry.second.pod.demand->claims.empty(); });
}

}  // namespace berth::extender
