#include "core/model/demand.h"

#include <fmt/core.h>

#include "absl/hash/hash.h"
#include "core/model/report.h"

namespace berth {
namespace {

// Kubernetes' rule, for whatever `take` reads from a container.
template <typename Take>
Amount Effective(const std::vector<Container>& containers, Take take) {
  Amount running = 0;
  Amount peak = 0;
  for (const Container& container : containers) {
    const Amount with_it = SaturatingAdd(running, take(container));
    peak = std::max(peak, with_it);
    if (container.kind != Container::Kind::kInit) running = with_it;
  }
  return peak;
}

std::vector<int> Slots(const PodResources& pod, Resource resource, std::string& problem) {
  bool named = false;
  Amount count = 0;
  Amount lasting_count = 0;
  for (const Container& container : pod.containers) {
    const std::optional<Amount> amount = container.requests.Find(resource);
    if (!amount) continue;
    named = true;
    count = std::max(count, *amount);
    if (container.kind != Container::Kind::kInit) lasting_count = std::max(lasting_count, *amount);
  }
  if (!named) return {};
  if (count == 0 || count > static_cast<Amount>(kMaxPools)) {
    problem =
        fmt::format("{} is {}; ask for 1 to {} or leave it out", resource.name(), count, kMaxPools);
    return {};
  }
  // The kubelet does not list what init containers hold, so the node could not account for it.
  if (lasting_count < count) {
    problem = fmt::format(
        "only an init container asks for {}: {}; an app container or sidecar must "
        "ask for it too",
        resource.name(), count);
    return {};
  }
  std::vector<int> slots;
  slots.reserve(count);
  for (Amount position = 0; position < count; ++position) {
    slots.push_back(static_cast<int>(Effective(pod.containers, [&](const Container& container) {
      return Amount{container.requests[resource] > position ? 1 : 0};
    })));
  }
  return slots;
}

StaticNeeds StaticNeedsOf(const PodResources& pod) {
  if (!pod.guaranteed) return {};
  const auto whole_cpus = [](const Container& container) {
    const Amount cpu = container.requests[kCpu];
    return cpu % 1000 == 0 ? cpu : 0;
  };
  StaticNeeds needs{.whole_cpus = true};
  for (const Container& container : pod.containers) {
    if (container.kind != Container::Kind::kInit) {
      needs.whole_cpus &= whole_cpus(container) > 0;
    } else if (needs.init_cpu == 0) {
      needs.init_cpu = whole_cpus(container);
    }
  }
  for (const Amounts::Entry& entry : EffectiveRequests({pod.containers})) {
    if (entry.resource.IsNative()) needs.amounts.Set(entry.resource, entry.amount);
  }
  needs.amounts.Set(kCpu, Effective(pod.containers, whole_cpus));
  return needs;
}

// A RuntimeClass's overhead does not count: its author does not know of spare pods.
void CheckSpareRequests(const PodResources& pod, Demand& demand) {
  const Amounts& requests = demand.requests;
  if (requests[kSpareCpu] == 0 && requests[kSpareMemory] == 0) return;
  demand.spare = true;
  for (const Resource resource : {kMemory, kCpu}) {
    if (requests[resource] > pod.overhead[resource]) {
      demand.spare = false;
      demand.problem = fmt::format(
          "the pod asks for spare resources and for {} too; in every container, replace its "
          "request and its limit with {}",
          resource.name(), SpareOf(resource).name());
    } else if (demand.spare && requests[SpareOf(resource)] == 0) {
      demand.problem = fmt::format("a spare pod is capped at what it asks for, so it needs {} too",
                                   SpareOf(resource).name());
    }
  }
}

}  // namespace

Amounts EffectiveRequests(const PodResources& pod) {
  Amounts all;
  for (const Container& container : pod.containers) {
    for (const Amounts::Entry& entry : container.requests) {
      if (all.Find(entry.resource)) continue;
      all.Set(entry.resource, Effective(pod.containers, [&](const Container& each) {
                return each.requests[entry.resource];
              }));
    }
  }
  for (const Amounts::Entry& entry : pod.pod_level) {
    if (entry.resource.IsNative()) all.Set(entry.resource, entry.amount);
  }
  all.Add(pod.overhead);
  return all;
}

Demand DemandOf(const PodResources& pod) {
  Demand demand;
  for (const Amounts::Entry& entry : EffectiveRequests(pod)) {
    if (entry.amount > 0) demand.requests.Set(entry.resource, entry.amount);
  }
  for (const Scope kind : kPoolKinds)
    demand.slots[kind] = Slots(pod, SlotResource(kind), demand.problem);
  demand.static_needs = StaticNeedsOf(pod);
  CheckSpareRequests(pod, demand);
  return demand;
}

std::string DescribePriority(const Demand& demand) {
  return demand.spare ? "a spare pod" : fmt::format("priority {}", demand.priority);
}

std::size_t Demand::Hash() const {
  std::size_t hash = absl::HashOf(slots[Scope::kNuma], slots[Scope::kDisk], numa_preferred,
                                  bind_memory, exclusive, priority, disk_class, claims, problem);
  for (const Amounts::Entry& entry : requests) {
    hash = absl::HashOf(hash, static_cast<const void*>(entry.resource.name().data()), entry.amount);
  }
  return hash;
}

}  // namespace berth
