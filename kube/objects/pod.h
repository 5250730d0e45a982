// The fields of a Pod that Berth uses.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/demand.h"
#include "core/model/placement.h"
#include "support/json.h"

namespace berth::kube {

inline constexpr std::string_view kPlacementAnnotation = "berth.dev/placement";
inline constexpr std::string_view kVolumesAnnotation = "berth.dev/volumes";
inline constexpr std::string_view kNumaPolicyAnnotation = "berth.dev/numa-policy";
inline constexpr std::string_view kNumaMemoryAnnotation = "berth.dev/numa-memory";
inline constexpr std::string_view kDiskClassAnnotation = "berth.dev/disk-class";
// Any other berth.dev/ annotation on a pod earns a warning.
inline constexpr std::string_view kPodAnnotations[] = {kNumaPolicyAnnotation, kNumaMemoryAnnotation,
                                                       kDiskClassAnnotation, kVolumesAnnotation,
                                                       kPlacementAnnotation};

// Scratch folders appear in a container at this path and a number.
inline constexpr std::string_view kScratchMountPrefix = "/berth/disk";

struct Pod {
  enum class Phase { kPending, kRunning, kEnded };

  std::string ns;
  std::string name;
  std::string uid;
  // The UID under which the kubelet runs the pod, and names its cgroup. It equals `uid`, except for
  // the mirror of a static pod. Anyone can create a pod that claims to be a mirror, so for such a
  // pod this is empty until the kubelet has written its status.
  std::string kubelet_uid;
  std::string created;  // RFC 3339, so it sorts as text.
  std::string node;
  std::string nominated_node;
  Phase phase = Phase::kPending;
  bool admitted = false;  // The kubelet has accepted it.
  bool deleting = false;
  // It has preferred affinity, or a spread constraint that it may break: wishes that only the
  // scheduler's scoring can honour.
  bool has_preferences = false;
  Demand demand;
  std::vector<std::string> claims;    // All of them, and not only those in `demand`.
  std::optional<Placement> proposal;  // The annotation, if it parses.
  // The app containers and sidecars that name `numa` or `disk`, with those two amounts.
  std::vector<Container> device_containers;
  std::string colliding_mount;  // A mount of its own that would cover a scratch folder.

  // Something in the pod's spec that works, but probably not as its author meant.
  struct Warning {
    std::string reason;  // For an Event, such as "UnknownAnnotation".
    std::string message;
    bool operator==(const Warning&) const = default;
  };
  std::vector<Warning> warnings;

  std::string Key() const { return ns + "/" + name; }
  bool operator==(const Pod&) const = default;
};

// Cannot fail, so that one odd pod never stops a list: what is wrong is in demand.problem. Also
// reads a pod template, or a pod that the API server has not defaulted. With no namespace it is in
// "default".
Pod DecodePod(Json object);

// The value of the placement annotation.
std::string EncodePlacement(const Placement& placement);
std::optional<Placement> DecodePlacement(Json object);

}  // namespace berth::kube
