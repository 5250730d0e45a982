#include "kube/objects/pod_pinning.h"

#include <fmt/core.h>

#include "core/model/report.h"
#include "core/text.h"
#include "kube/objects/pod.h"

namespace berth::kube {
namespace {

// Whether an annotation that has two values has the second.
bool Switch(Json annotations, std::string_view key, std::string_view usual, std::string_view other,
            std::string& problem) {
  const std::string_view value = Trim(annotations[key].Text());
  if (!value.empty() && value != usual && value != other) {
    problem = fmt::format("{} is {}; write {} or {}", key, Quoted(value), usual, other);
  }
  return value == other;
}

void ReadNumaCount(Json annotation, Demand& demand) {
  if (annotation.IsNull()) return;
  const std::string_view text = Trim(annotation.Text());
  const std::int64_t count = ParseInteger(text).value_or(0);
  std::vector<int>& slots = demand.slots[Scope::kNuma];
  if (count < 1 || count > static_cast<std::int64_t>(kMaxPools)) {
    demand.problem = fmt::format("{} is {}; write a whole number from 1 to {}",
                                 kNumaCountAnnotation, Quoted(text), kMaxPools);
  } else if (slots.empty()) {
    slots.assign(count, 1);
  } else if (std::ssize(slots) != count) {
    demand.problem = fmt::format("{} is {} but the pod asks for {}: {}; remove one of the two",
                                 kNumaCountAnnotation, count, kNuma.name(), slots.size());
  }
}

// The kubelet does not list the devices of plain init containers.
Resource FindLastingRequest(const PodResources& resources, std::string_view name) {
  for (const Container& container : resources.containers) {
    if (container.kind == Container::Kind::kInit) continue;
    for (const auto& [resource, amount] : container.requests) {
      if (resource.name() == name && amount > 0) return resource;
    }
  }
  return {};
}

void ReadNear(Json annotation, const PodResources& resources, Demand& demand) {
  const std::string_view name = Trim(annotation.Text());
  if (name.empty()) return;
  const Resource devices = FindLastingRequest(resources, name);
  std::vector<int>& slots = demand.slots[Scope::kNuma];
  if (name.find('/') == std::string_view::npos || name.starts_with("berth.dev/")) {
    demand.problem = fmt::format("{} is {}; name another plugin's devices, such as nvidia.com/gpu",
                                 kNearAnnotation, Quoted(name));
  } else if (devices == Resource()) {
    demand.problem = fmt::format("{} is {}, but no app container or sidecar asks for that resource",
                                 kNearAnnotation, Quoted(name));
  } else if (slots.size() > 1) {
    demand.problem = fmt::format(
        "with {}, the devices decide how many NUMA nodes the pod has; ask for 1 and not for {}",
        kNearAnnotation, slots.size());
  } else {
    demand.near = devices;
    if (slots.empty()) slots = {1};
  }
}

void ReadCpuPolicy(Json annotations, Demand& demand) {
  if (demand.requests[kExclusiveCores] > 0) {
    demand.problem = fmt::format("a pod cannot request {}; give it the annotation {}: exclusive",
                                 kExclusiveCores.name(), kCpuPolicyAnnotation);
  }
  if (!Switch(annotations, kCpuPolicyAnnotation, "shared", "exclusive", demand.problem)) return;
  if (demand.spare) {
    demand.problem =
        fmt::format("a spare pod cannot have exclusive cores; remove {}", kCpuPolicyAnnotation);
    return;
  }
  demand.exclusive = !demand.slots[Scope::kNuma].empty() && demand.requests[kCpu] > 0;
  if (demand.exclusive || !demand.problem.empty()) return;
  demand.problem = fmt::format("{} is exclusive, so the pod needs {}", kCpuPolicyAnnotation,
                               demand.requests[kCpu] > 0
                                   ? "berth.dev/numa, berth.dev/numa-count or berth.dev/near too"
                                   : "a CPU request, which says how many cores it gets");
}

}  // namespace

void ReadPinning(Json annotations, const PodResources& resources, Demand& demand) {
  ReadNumaCount(annotations[kNumaCountAnnotation], demand);
  ReadNear(annotations[kNearAnnotation], resources, demand);
  ReadCpuPolicy(annotations, demand);
  demand.numa_preferred =
      Switch(annotations, kNumaPolicyAnnotation, "required", "preferred", demand.problem);
  demand.bind_memory =
      !Switch(annotations, kNumaMemoryAnnotation, "strict", "none", demand.problem);
}

}  // namespace berth::kube
