#include "extender/room/volume_holds.h"

#include <algorithm>

namespace berth::extender {
namespace {

// The scheduler gives up binding a pod's volumes after this long.
constexpr std::chrono::minutes kVolumeBindingTime{10};

bool AnyClaimIsFor(const CachedNode& node, std::span<const std::string> claims,
                   const Volumes& volumes) {
  return std::ranges::any_of(claims, [&](const std::string& key) {
    const auto claim = volumes.claims.find(key);
    if (claim == volumes.claims.end() || claim->second.deleting) return false;
    return claim->second.selected_node == node.name() ||
           (node.report() != nullptr && volumes.AreAllOn({&key, 1}, *node.report()));
  });
}

}  // namespace

void HoldForSuccessor(const RoomContext& context, const CachedNode& node, const CachedPod& pod,
                      bool has_ended) {
  const Clock::duration lasting = context.nodes.policy().hold_for_restart;
  // Whoever creates a pod can name any node, requests and claims. Only a pod that the kubelet has
  // admitted really had its room, and only one that has run has surely had its volumes here.
  if (pod.successor_key == nullptr || !pod.admitted || lasting == Clock::duration::zero()) return;
  Hold hold{.reason = Hold::Reason::kRestart,
            .ns = pod.traits->ns,
            .name = pod.successor_key->name,
            .uid = pod.uid,
            .demand = pod.demand,
            .since = context.now,
            .until = (has_ended ? context.now : std::max(pod.deadline, context.now)) + lasting,
            .owner = pod.successor_key->owner};
  for (const std::string& claim : pod.successor_key->claims) {
    const Volumes& volumes = context.nodes.volumes();
    const bool is_here =
        pod.running || (node.report() != nullptr && volumes.AreAllOn({&claim, 1}, *node.report()));
    if (is_here && volumes.TiesToNode(claim)) hold.claims.push_back(claim);
  }
  if (hold.claims.empty()) return;
  hold.placement = node.PlacementOf(pod);
  // The kubelet may give the pod's devices to any other pod, which must then fit beside them.
  std::erase_if(hold.placement.grants,
                [](const Grant& grant) { return !grant.resource.IsNative(); });
  context.holds.Put(node.name(), std::move(hold));
}

void NoteSuccessor(HoldTable& holds, const CachedNode& node, const PodIdentity& pod) {
  // Several pods can share a claim, and each new one takes the place of one that has ended.
  const auto found = std::ranges::find_if(node.holds(), [&](const Hold& hold) {
    return hold.reason == Hold::Reason::kRestart && hold.IsFor(pod);
  });
  if (found != node.holds().end()) holds.Remove(found->uid);
}

void NoteWantedPods(HoldTable& holds, const std::string& uid, std::int64_t wanted) {
  const std::optional<HoldTable::Found> held = holds.Find(uid);
  if (!held) return;
  const auto is_there = [&](const CachedPod& pod) {
    return !pod.deleting && pod.successor_key != nullptr &&
           held->hold.IsFor({pod.uid, 0, pod.successor_key->owner.kind, pod.successor_key->claims});
  };
  if (std::ranges::count_if(held->node.pods(), is_there) >= wanted) holds.Remove(uid);
}

void ReviewVolumeHolds(const RoomContext& context) {
  const Volumes& volumes = context.nodes.volumes();
  context.holds.RemoveIf([&](const CachedNode& node, const Hold& hold) {
    if (hold.reason == Hold::Reason::kVolume) return !AnyClaimIsFor(node, hold.claims, volumes);
    return hold.reason == Hold::Reason::kRestart &&
           std::ranges::none_of(
               hold.claims, [&](const std::string& claim) { return volumes.TiesToNode(claim); });
  });
  context.unbound.SettleContests([&](const PendingPod& pod, const CachedNode& node) {
    if (!AnyClaimIsFor(node, pod.claims, volumes)) return false;
    Placement placement =
        Settle(node.LedgerFor(pod), *pod.demand, context.nodes.policy(), volumes).placement;
    context.holds.Put(node.name(), pod.NewHold(Hold::Reason::kVolume, std::move(placement),
                                               context.now, kVolumeBindingTime));
    return true;
  });
}

}  // namespace berth::extender
