// What a pod asks of a node, worked out from its containers by Kubernetes' own rules. These are
// plain values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/model/pool_kind.h"

namespace berth {

struct Container {
  // kInit is an init container that runs to its end. kSidecar is one with `restartPolicy: Always`.
  enum class Kind { kInit, kSidecar, kApp };
  std::string name;
  Kind kind = Kind::kApp;
  Amounts requests;
  bool operator==(const Container&) const = default;
};

struct PodResources {
  // Init containers and sidecars in the order of the spec, and then the app containers.
  std::vector<Container> containers;
  Amounts pod_level;  // The requests that the pod states for itself as a whole, in spec.resources.
  Amounts overhead;
  // Every container's CPU and memory requests equal its limits, and the pod states none as a whole.
  bool guaranteed = false;
};

// Returns what the scheduler counts for the pod. For each resource, that is the sum over app
// containers and sidecars, unless some init container and the sidecars before it need more. A
// pod-level request replaces that figure, and the overhead is added last.
Amounts EffectiveRequests(const PodResources& pod);

// What the kubelet's static CPU and memory managers would set aside for a pod, on a node that runs
// them. It is empty unless the pod is Guaranteed.
struct StaticNeeds {
  // Memory, huge pages, and the CPUs of those containers that request whole CPUs.
  Amounts amounts;
  Amount init_cpu = 0;      // The whole CPUs of the first plain init container that has any.
  bool whole_cpus = false;  // Every app container and sidecar requests whole CPUs.

  bool operator==(const StaticNeeds&) const = default;
};

// The priority of every spare pod in Berth's eyes, whatever its spec says. No other pod has it.
inline constexpr std::int32_t kSparePriority = INT32_MIN;

// Everything about a pod that placement depends on. Equal demands get equal answers from Place(),
// so the replicas of a workload can share one Demand.
struct Demand {
  // The pod's effective requests. A resource of which it requests 0 is not listed.
  Amounts requests;
  // For each kind of pool, one entry for each pool that the pod wants, which says how many slots
  // its containers hold there. If one container asks for 2 disks and another for 1, both use the
  // first disk, and the list is {2, 1}. No entry is larger than the one before it.
  // A pod that is pinned by the annotation berth.dev/numa-count is charged one slot on each NUMA
  // node too, although it asks the kubelet for none.
  ByPoolKind<std::vector<int>> slots;
  // The pod would rather run unpinned than wait for a NUMA node with room.
  bool numa_preferred = false;
  // The pod's memory is bound to its NUMA nodes, as its CPUs are.
  bool bind_memory = true;
  // The pod is to have whole physical cores on which no other pod runs.
  bool exclusive = false;
  // If this is not empty, the pod is pinned to the NUMA nodes of its devices of this resource.
  // Another plugin chooses those. `slots` then has one entry for NUMA nodes, however many they are.
  Resource near;
  StaticNeeds static_needs;
  // The pod asks for spare CPU or memory, and for no ordinary CPU or memory.
  bool spare = false;
  std::int32_t priority = 0;
  std::string disk_class;
  // The "namespace/name" of each claim whose disk carries the pod's bandwidth and IOPS.
  std::vector<std::string> claims;
  // `claims` are all of the pod's claims, and not a choice that berth.dev/volumes has made. Those
  // on no known disk are then passed over. If none is left, the default disk is charged.
  bool claims_inferred = false;
  // How much bandwidth and IOPS the namespace's quotas leave for the pod. A resource that is not
  // listed has no such bound. See core/model/rate_quota.h.
  Amounts rate_allowance;
  // If this is not empty, the pod's spec is invalid, no node can take it, and this says why.
  std::string problem;

  // `stated` is the priority in the pod's spec.
  void SetPriority(std::int64_t stated) {
    priority = spare ? kSparePriority
                     : static_cast<std::int32_t>(std::clamp<std::int64_t>(
                           stated, std::int64_t{kSparePriority} + 1, INT32_MAX));
  }
  // The resource under which the pod asks for kCpu or kMemory.
  Resource NameOf(Resource resource) const { return spare ? SpareOf(resource) : resource; }
  // Whether a NUMA node or a disk has to be chosen for the pod.
  bool NeedsPlacement() const { return NeedsPools() || !claims.empty(); }
  // Whether the pod asks to be pinned, or for scratch disks.
  bool NeedsPools() const { return !slots[Scope::kNuma].empty() || !slots[Scope::kDisk].empty(); }
  // Whether the pod asks for devices of the plugin. The kubelet fails such a pod if the plugin is
  // absent when the pod arrives.
  bool NeedsSlots() const {
    return !slots[Scope::kDisk].empty() || (NeedsPools() && !PinsWithoutSlot());
  }
  bool FollowsDevices() const { return near != Resource(); }
  bool NamesVolumes() const { return !claims.empty() && !claims_inferred; }
  bool HasDiskRate() const { return requests[kDiskBandwidth] > 0 || requests[kDiskIops] > 0; }
  bool PinsWithoutSlot() const { return !slots[Scope::kNuma].empty() && requests[kNuma] == 0; }
  // Over how many disks the request for a disk resource is divided, at most. Bandwidth and IOPS
  // follow the pod's volumes if it names any; otherwise everything follows its scratch disks.
  Amount DisksSharing(Resource resource) const {
    if (resource.IsSpare()) return 1;
    if (resource.IsDiskRate() && NamesVolumes()) return std::ssize(claims);
    return std::max<Amount>(std::ssize(slots[Scope::kDisk]), 1);
  }
  std::size_t Hash() const;
  bool operator==(const Demand&) const = default;
};

// Works out the pod's requests and slots. Sets `problem` if its count of berth.dev/numa or
// berth.dev/disk, or its request for spare resources, is invalid. The caller fills in the priority
// and what comes from annotations.
Demand DemandOf(const PodResources& pod);

// "priority 100", or "a spare pod".
std::string DescribePriority(const Demand& demand);

}  // namespace berth
