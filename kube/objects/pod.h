// The fields of a Kubernetes Pod that Berth uses, as a plain value. Whoever creates a pod chooses
// its spec and its annotations, so nothing that is read from them may affect another pod.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/model/demand.h"
#include "core/model/hold.h"
#include "core/model/placement.h"
#include "core/model/pod_traits.h"
#include "kube/objects/placement_json.h"
#include "kube/objects/scratch_layout.h"
#include "support/json.h"

namespace berth::kube {

inline constexpr std::string_view kPlacementAnnotation = "berth.dev/placement";
inline constexpr std::string_view kVolumesAnnotation = "berth.dev/volumes";
inline constexpr std::string_view kNumaCountAnnotation = "berth.dev/numa-count";
inline constexpr std::string_view kNumaPolicyAnnotation = "berth.dev/numa-policy";
inline constexpr std::string_view kNumaMemoryAnnotation = "berth.dev/numa-memory";
inline constexpr std::string_view kCpuPolicyAnnotation = "berth.dev/cpu-policy";
inline constexpr std::string_view kNearAnnotation = "berth.dev/near";
inline constexpr std::string_view kDiskClassAnnotation = "berth.dev/disk-class";
// The extender changes this on a Node to make the scheduler try all waiting pods again, and on a
// pod to make it try that pod.
inline constexpr std::string_view kWakeAnnotation = "berth.dev/wake";
// Any other berth.dev/ annotation on a pod earns a warning.
inline constexpr std::string_view kPodAnnotations[] = {
    kNumaCountAnnotation,      kNumaPolicyAnnotation,    kNumaMemoryAnnotation,
    kDiskClassAnnotation,      kVolumesAnnotation,       kScratchPathsAnnotation,
    kScratchVolumesAnnotation, kScratchMountsAnnotation, kPlacementAnnotation,
    kCpuPolicyAnnotation,      kNearAnnotation};

// On a namespace or a pod, "true" makes the webhook send the pod to Berth's scheduler.
inline constexpr std::string_view kManagedLabel = "berth.dev/managed";
// On a pod, "true" makes the webhook do that too, and turn it into a spare pod.
inline constexpr std::string_view kSpareLabel = "berth.dev/spare";

struct Pod {
  enum class Phase { kPending, kRunning, kEnded };

  std::string ns;
  std::string name;
  std::string uid;
  // The UID under which the kubelet runs the pod, and names its cgroup. It equals `uid`, except for
  // the mirror of a static pod. Anyone can create a pod that claims to be a mirror, so for such a
  // pod this is empty until the kubelet has written its status.
  std::string kubelet_uid;
  std::string created;  // The creation time in RFC 3339, so that sorting the text sorts by time.
  std::string node;
  std::string nominated_node;
  std::string scheduler;
  Phase phase = Phase::kPending;
  bool admitted = false;  // The kubelet has accepted the pod.
  bool deleting = false;
  std::chrono::seconds grace_period{0};  // How long it may take to terminate, once it is deleting.
  PodOwner owner;
  Lifetime lifetime = Lifetime::kService;
  PodTraits traits;
  // The pod has preferred affinity, or a topology spread constraint with ScheduleAnyway. If
  // kube-scheduler is to honour those, it has to see every node that fits.
  bool has_preferences = false;
  Demand demand;
  // The "namespace/name" of every claim that the pod uses. `demand.claims` has only those whose
  // disks are charged.
  std::vector<std::string> claims;
  // The proposed placement, from the annotation berth.dev/placement, if that parses. The pod can
  // write it too, so check it with Allows() or BuildNode() before relying on it.
  std::optional<Placement> proposal;
  // The app containers and sidecars that ask for berth.dev/numa or berth.dev/disk, with only those
  // two requests.
  std::vector<Container> device_containers;
  ScratchLayout scratch;
  // The path of a volume mount of the pod that would hide one of its scratch folders. Empty if
  // there is none.
  std::string colliding_mount;

  // Something in the pod's spec that works, but probably not as its author meant.
  struct Warning {
    std::string reason;  // For an Event, such as "UnknownAnnotation".
    std::string message;
    bool operator==(const Warning&) const = default;
  };
  std::vector<Warning> warnings;

  std::string Key() const { return ns + "/" + name; }
  PodIdentity Identity() const { return {uid, demand.priority, owner.kind, claims}; }
  bool operator==(const Pod&) const = default;
};

// Decodes a Pod or a pod template, whether or not the API server has filled in its defaults. A pod
// with no namespace is in "default". This cannot fail, so that one odd pod never makes a whole list
// unreadable: whatever is invalid is described in `demand.problem`.
Pod DecodePod(Json object);

// Words Pod::colliding_mount, with the remedy.
std::string DescribeCollision(const Pod& pod);

// The controller that an object's metadata names. Its kind is empty if there is none.
PodOwner DecodeOwner(Json metadata);

}  // namespace berth::kube
