#pragma once

#include <string>

#include "core/model/demand.h"

namespace berth {

// Why a pod does not fit a node: an answer, not a fault. Small and cheap to copy.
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
    kNotAllocatable,  // The plain check, which the scheduler makes itself.
    kNodeFull,
    kOutsideLoad,  // The whole node would have room but for processes outside Kubernetes.
    kNumaUnavailable,
    kTooFewNumaNodes,
    kNumaFull,
    kTooFewDisks,
    kNoSuchDiskClass,
    kDisksOutOfService,  // Unhealthy or cordoned.
    kDiskFull,
    kDefaultDiskFull,
    kNotOnDefaultDisk,  // Other disks have the resource, and the pod asks for none of them.
    kUnknownVolume,
    kVolumeDiskFull,
  };
  Code code = Code::kBadRequest;
  Resource resource;  // The one that is short or at fault, if any.
  bool operator==(const Refusal&) const = default;
};

// The codes are numbered from 0 up to one less than this.
inline constexpr int kRefusalCodeCount = static_cast<int>(Refusal::Code::kVolumeDiskFull) + 1;

// A fixed word for metrics and JSON, such as "numa_full".
std::string_view CodeName(Refusal::Code code);

// For kBadRequest and kAmountTooSmall, says what is wrong with the pod's spec and how to mend it,
// without mentioning nodes. For every other code it returns an empty string.
std::string WhyInvalid(const Refusal& refusal, const Demand& demand);

// Reads well after a count, as in "0/5 nodes are available: 3 node(s) had no NUMA node with 4 cpu
// free". The scheduler groups equal strings, so this holds the pod's numbers and never the node's.
std::string Describe(const Refusal& refusal, const Demand& demand);

}  // namespace berth
