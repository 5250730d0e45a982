// The reasons why a pod does not fit a node, and their wording.
#pragma once

#include <string>

#include "core/model/demand.h"

namespace berth {

// A refusal is an ordinary answer and not an error. It is small and cheap to copy; Describe() turns
// it into text when text is needed.
struct Refusal {
  enum class Code {
    kBadRequest,  // Demand::problem says why.
    kBelowMinimum,
    kAboveMaximum,
    kAmountTooSmall,  // A disk resource is below its FloorOf().
    kNoReport,
    kStaleReport,
    kObserving,
    kNotOffered,
    kUnitConflict,
    kPluginStopping,
    // The Node's allocatable is used up. In a cluster, kube-scheduler finds this before Berth is
    // asked.
    kNotAllocatable,
    kNodeFull,
    kOutsideLoad,  // The whole node would have room but for processes outside Kubernetes.
    kNumaUnavailable,
    kTooFewNumaNodes,
    kNumaFull,
    kNoFreeCores,       // Exclusive cores would leave a NUMA node with too few shared CPUs.
    kNoDeviceTopology,  // The NUMA node of some device of berth.dev/near is not known.
    // The pod does not fit beside every device that it could get, or with `numa-policy: preferred`,
    // beside any.
    kFullBesideDevice,
    kKubeletWouldReject,  // The pod fits no single NUMA node of a kubelet that insists on that.
    kTooFewDisks,
    kNoSuchDiskClass,
    kDisksOutOfService,  // A disk that the pod needs is unhealthy or cordoned.
    kDiskFull,
    kDefaultDiskFull,
    // Only other disks than the default one have the resource, and the pod does not ask for
    // berth.dev/disk.
    kNotOnDefaultDisk,
    kUnknownVolume,
    kVolumeDiskFull,
    kOverQuota,  // With `perSlot` charges counted, a quota of the pod's namespace is used up.
    kRoomHeld,   // The pod would fit but for the room that is held for other pods.
    // The pod fits, and the extender is sending it to a better node outside the scheduler's sample.
    kBetterElsewhere,
  };
  Code code = Code::kBadRequest;
  // The resource that is short or at fault. It is empty if no single resource is.
  Resource resource;
  bool operator==(const Refusal&) const = default;
};

// The codes are numbered from 0 up to one less than this.
inline constexpr int kRefusalCodeCount = static_cast<int>(Refusal::Code::kBetterElsewhere) + 1;

// The name of a code in metrics and in JSON, such as "numa_full". These names never change.
std::string_view CodeName(Refusal::Code code);

// For kBadRequest and kAmountTooSmall, says what is wrong with the pod's spec and how to mend it,
// without mentioning nodes. For every other code it returns an empty string.
std::string WhyInvalid(const Refusal& refusal, const Demand& demand);

// Words the refusal so that it can follow a number of nodes, as in "0/5 nodes are available: 3
// node(s) had no NUMA node with room for 4 cpu". The scheduler counts the nodes whose texts are
// equal, so the text contains the pod's figures and never a node's.
std::string Describe(const Refusal& refusal, const Demand& demand);

}  // namespace berth
