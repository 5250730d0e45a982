#include "cli/explain/request.h"

#include <fmt/format.h>

#include "core/units/quantity.h"

namespace berth::cli {
namespace {

std::string Requests(const Demand& demand) {
  std::vector<std::string> parts;
  for (const bool native : {true, false}) {
    for (auto [resource, amount] : demand.requests) {
      if (resource.IsNative() != native) continue;
      for (const Scope kind : kPoolKinds) {
        if (resource == SlotResource(kind)) amount = std::ssize(demand.slots[kind]);
      }
      parts.push_back(fmt::format("{}: {}", resource.name(), FormatQuantity(amount, resource)));
    }
  }
  if (demand.exclusive) parts.push_back(fmt::format("{}: exclusive", kube::kCpuPolicyAnnotation));
  if (demand.FollowsDevices()) {
    parts.push_back(fmt::format("{}: {}", kube::kNearAnnotation, demand.near.name()));
  } else if (demand.PinsWithoutSlot()) {
    parts.push_back(
        fmt::format("{}: {}", kube::kNumaCountAnnotation, demand.slots[Scope::kNuma].size()));
  }
  if (parts.empty()) return "It requests nothing.\n";
  return fmt::format("It asks for {}.\n", fmt::join(parts, ", "));
}

}  // namespace

std::string DescribeRequest(const kube::Pod& pod) {
  std::string lines = Requests(pod.demand);
  for (const kube::Pod::Warning& warning : pod.warnings)
    lines += "Warning: " + warning.message + "\n";
  return lines;
}

std::string RequestProblem(const Demand& demand, const Policy& policy) {
  const std::optional<Refusal> refusal = CheckDemand(demand, policy);
  if (!refusal) return "";
  const std::string why = WhyInvalid(*refusal, demand);
  return why.empty() ? Describe(*refusal, demand) : why;
}

}  // namespace berth::cli
