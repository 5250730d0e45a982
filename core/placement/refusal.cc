#include "core/placement/refusal.h"

#include <fmt/core.h>

#include "core/text.h"
#include "core/units/floors.h"
#include "core/units/quantity.h"

namespace berth {
namespace {

using Code = Refusal::Code;

// "4 cpu": the part of the pod's request that each of `pools` must hold.
std::string Wanted(Resource resource, const Demand& demand, std::size_t pools) {
  if (resource == Resource()) return "all of the pod's requests together";
  if (IsSlotResource(resource)) return fmt::format("a {} slot", resource.name());
  const Amount request = demand.requests[resource];
  if (request == 0) return fmt::format("a slot's default {}", resource.name());
  const Amount share = Share(request, std::max<Amount>(1, static_cast<Amount>(pools)));
  return fmt::format("{} {}", FormatQuantity(share, resource), resource.name());
}

std::string NoPools(Scope kind, Resource resource, const Demand& demand) {
  const std::string_view noun = PoolNoun(kind);
  const std::size_t count = demand.slots[kind].size();
  const std::string wanted = Wanted(resource, demand, count);
  if (count <= 1) return fmt::format("node(s) had no {} with room for {}", noun, wanted);
  return fmt::format("node(s) did not have {} {}s with room for {} each", count, noun, wanted);
}

std::string NoCores(const Demand& demand) {
  const std::size_t count = demand.slots[Scope::kNuma].size();
  return fmt::format(
      "node(s) {} that could give whole cores for {}{} and keep enough shared CPUs for other pods "
      "and outside load",
      count > 1 ? fmt::format("did not have {} NUMA nodes", count) : "had no NUMA node",
      Wanted(kCpu, demand, count), count > 1 ? " each" : "");
}

std::string NoRoomBesideDevice(Resource resource, const Demand& demand) {
  const std::string wanted =
      resource == kExclusiveCores ? "the pod's exclusive cores" : Wanted(resource, demand, 1);
  if (demand.numa_preferred)
    return fmt::format("node(s) had no room for {} beside any free {}", wanted, demand.near.name());
  return fmt::format(
      "node(s) did not have room for {} beside every free {} (its own plugin chooses which one the "
      "pod gets)",
      wanted, demand.near.name());
}

std::string WhyTooSmall(Resource resource, const Demand& demand) {
  const Amount request = demand.requests[resource];
  const Amount disks = demand.DisksSharing(resource);
  const Unit unit = TypeOf(resource, {}).value_or(ResourceType{}).unit;
  std::string why =
      fmt::format("{}: {} is only {}", resource.name(), FormatQuantity(request, resource),
                  FormatAmount(Share(request, disks), unit));
  if (disks > 1) why += fmt::format(" on each of {} disks", disks);
  why += "; ask for at least " + FormatQuantity(FloorOf(resource) * disks, resource);
  if (const auto meant = WithLikelySuffix(request, resource))
    why += " (did you mean " + *meant + "?)";
  return why;
}

}  // namespace

std::string_view CodeName(Code code) {
  constexpr std::string_view kNames[] = {"bad_request",
                                         "below_minimum",
                                         "above_maximum",
                                         "amount_too_small",
                                         "no_report",
                                         "stale_report",
                                         "observing",
                                         "not_offered",
                                         "unit_conflict",
                                         "plugin_stopping",
                                         "not_allocatable",
                                         "node_full",
                                         "outside_load",
                                         "numa_unavailable",
                                         "too_few_numa_nodes",
                                         "numa_full",
                                         "no_free_cores",
                                         "no_device_topology",
                                         "full_beside_device",
                                         "kubelet_would_reject",
                                         "too_few_disks",
                                         "no_such_disk_class",
                                         "disks_out_of_service",
                                         "disk_full",
                                         "default_disk_full",
                                         "not_on_default_disk",
                                         "unknown_volume",
                                         "volume_disk_full",
                                         "over_quota",
                                         "room_held",
                                         "better_elsewhere"};
  static_assert(std::size(kNames) == kRefusalCodeCount);
  return kNames[static_cast<int>(code)];
}

std::string WhyInvalid(const Refusal& refusal, const Demand& demand) {
  if (refusal.code == Code::kAmountTooSmall) return WhyTooSmall(refusal.resource, demand);
  return refusal.code == Code::kBadRequest ? demand.problem : "";
}

std::string Describe(const Refusal& refusal, const Demand& demand) {
  const Resource resource = refusal.resource;
  const std::string_view name = resource.name();
  const std::size_t disks = demand.slots[Scope::kDisk].size();
  switch (refusal.code) {
    case Code::kBadRequest:
    case Code::kAmountTooSmall:
      return "node(s) refused an invalid request: " + WhyInvalid(refusal, demand);
    case Code::kBelowMinimum:
      return fmt::format("node(s) refused {}: below the minimum request of that type",
                         Wanted(resource, demand, 1));
    case Code::kAboveMaximum:
      return fmt::format("node(s) refused {}: above the maximum request of that type",
                         Wanted(resource, demand, 1));

    case Code::kPluginStopping:
      return "node(s) had a Berth plugin that is stopping or restarting";
    case Code::kNoReport:
      return "node(s) had no Berth report (is the device plugin running there?)";
    case Code::kStaleReport:
      return "node(s) had a stale Berth report (is the device plugin running there?)";
    case Code::kObserving:
      return "node(s) were in Berth's observe mode";
    case Code::kNotOffered:
      return fmt::format("node(s) did not offer {}", name);
    case Code::kUnitConflict:
      return fmt::format("node(s) reported {} in another unit than the scheduler's", name);
    case Code::kNotAllocatable:
      return resource == kPods ? "Too many pods" : fmt::format("Insufficient {}", name);
    case Code::kNodeFull:
      return fmt::format("node(s) had no room for {}", Wanted(resource, demand, 1));
    case Code::kOutsideLoad:
      return fmt::format("node(s) had no room for {} beside the load outside Kubernetes",
                         Wanted(resource, demand, 1));
    case Code::kNumaUnavailable:
      return "node(s) could not pin this pod (the kubelet's static CPU or memory manager is on, "
             "which pins only Guaranteed pods with whole CPUs, or cpusets are unavailable; see the "
             "NodeBerth)";
    case Code::kTooFewNumaNodes:
      return fmt::format("node(s) had fewer than {} NUMA node(s)",
                         demand.slots[Scope::kNuma].size());
    case Code::kNumaFull:
      return NoPools(Scope::kNuma, resource, demand);
    case Code::kNoFreeCores:
      return NoCores(demand);
    case Code::kNoDeviceTopology:
      return fmt::format(
          "node(s) did not know the NUMA node of every {} (its plugin gives no topology, or "
          "Berth's plugin is too old)",
          name);
    case Code::kFullBesideDevice:
      return NoRoomBesideDevice(resource, demand);
    case Code::kKubeletWouldReject:
      return fmt::format(
          "node(s) had no NUMA node on which the kubelet has {} left, so single-numa-node would "
          "reject the pod (for another policy, set the profile's topologyManagerPolicy)",
          Wanted(resource, demand, 1));
    case Code::kTooFewDisks:
      return fmt::format("node(s) had fewer than {} scratch disk(s)", disks);
    case Code::kNoSuchDiskClass:
      if (disks == 0) {
        return fmt::format(
            "node(s) had a default disk that is not of class {} (ask for berth.dev/disk)",
            Quoted(demand.disk_class));
      }
      return fmt::format("node(s) had fewer than {} disk(s) of class {}", disks,
                         Quoted(demand.disk_class));
    case Code::kDisksOutOfService:
      return "node(s) had a disk that the pod needs unhealthy or cordoned";
    case Code::kDiskFull:
      return NoPools(Scope::kDisk, resource, demand);
    case Code::kDefaultDiskFull:
      return fmt::format("node(s) had no room for {} on the default disk{}",
                         Wanted(resource, demand, 1),
                         demand.claims_inferred && resource.IsDiskRate()
                             ? " (for a volume on another disk, list its class in storageClasses)"
                             : "");
    case Code::kNotOnDefaultDisk:
      return fmt::format("node(s) did not offer {} on the default disk (ask for berth.dev/disk)",
                         name);
    case Code::kUnknownVolume:
      return "node(s) had a volume of berth.dev/volumes on no disk known to Berth";
    case Code::kVolumeDiskFull:
      return fmt::format("node(s) had no room for {} on the disks behind the pod's volumes",
                         Wanted(resource, demand, 1));
    case Code::kOverQuota:
      return fmt::format(
          "node(s) would take the namespace over its quota of {}, with the default that each disk "
          "slot is charged (perSlot)",
          name);
    case Code::kRoomHeld:
      return "node(s) had their free room held for another pod (see kubectl berth explain)";
    case Code::kBetterElsewhere:
      return "node(s) suited the pod less than another node, to which Berth is sending it";
  }
  return {};
}

}  // namespace berth
