// A hold says "this room on this node is for that pod, until then". Preemption, a pod's restart,
// the binding of a volume and the collecting of room for a starving pod all use it.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/model/node.h"
#include "core/model/pod_traits.h"

namespace berth {

// A pod that wants room, as holds see it. It is a view, and must not outlive the pod's data.
struct PodIdentity {
  std::string_view uid;
  std::int32_t priority = 0;
  std::string_view owner_kind;
  std::span<const std::string> claims;  // Every claim that the pod uses, as "namespace/name".
};

// A plain value.
struct Hold {
  // Where two holds are for pods of equal priority, the one whose reason is listed first wins.
  enum class Reason : std::uint8_t {
    kVolume,      // The pod's claim is being bound to a volume of this node.
    kRestart,     // A pod with a local volume has ended, and its successor can run only here.
    kPreemption,  // The pod waits for its victims, or for other pods that are terminating.
    kCollecting,  // The pod has waited long, and gets the room that pods free as they end.
  };
  static constexpr Reason kReasons[] = {Reason::kVolume, Reason::kRestart, Reason::kPreemption,
                                        Reason::kCollecting};

  Reason reason = Reason::kRestart;
  // The pod that the room is for. For kRestart, this is the pod that is being replaced.
  std::string ns;
  std::string name;
  std::string uid;
  std::shared_ptr<const Demand> demand;
  Placement placement;
  std::chrono::steady_clock::time_point since;
  std::chrono::steady_clock::time_point until;
  // For kPreemption and kCollecting: the UIDs of the pods that have to go.
  std::vector<std::string> awaited;
  // The pod's controller. Its name is known only for kRestart.
  PodOwner owner;
  // The pod's claims. For kRestart, these are its local ones, by which its successor is recognised.
  std::vector<std::string> claims;

  bool IsFor(const PodIdentity& pod) const;
  PodIdentity Identity() const { return {uid, demand->priority, owner.kind, claims}; }
};

// The name of a reason in metrics and in JSON, such as "restart". These names never change.
std::string_view ReasonName(Hold::Reason reason);
std::optional<Hold::Reason> ReasonNamed(std::string_view name);
// Whom a hold is for and why, such as "the successor of shop/db-0".
std::string Describe(const Hold& hold);

// Whether `hold`, which is one of a node's `holds`, keeps `pod` out of its room. It keeps out every
// other pod of no higher priority, except one of equal priority with an earlier hold on the same
// node.
bool KeepsOut(const Hold& hold, const PodIdentity& pod, std::span<const Hold> holds);

}  // namespace berth
