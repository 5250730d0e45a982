// Small nodes and pods, so that a test shows only the facts that matter to it.
#pragma once

#include <string>

#include "core/placement/build_node.h"

namespace berth {

inline constexpr Amount kGi = Amount{1} << 30;
inline constexpr Amount kMi = Amount{1} << 20;
inline constexpr Amount kMega = 1'000'000;

// NUMA nodes with these millicores and 16 GiB each, and no disks.
inline Report WithNuma(const std::vector<Amount>& millicores) {
  Report report{.resources = {{kCpu}, {kMemory}}};
  for (const Amount cpu : millicores) {
    report.numa_nodes.push_back({.id = static_cast<int>(report.numa_nodes.size()),
                                 .resources = {{kCpu, cpu}, {kMemory, 16 * kGi}}});
    report.resources[0].physical += cpu;
    report.resources[1].physical += 16 * kGi;
  }
  return report;
}

inline Disk ScratchDisk(const std::string& id, Amount bandwidth = 200 * kMega) {
  return {.id = id,
          .path = "/mnt/" + id,
          .resources = {{kDisk, 8}, {kDiskBandwidth, bandwidth}, {kDiskSpace, 100 * kGi}}};
}

// A pod of one container.
inline Demand Asking(const Amounts& requests) {
  return DemandOf({.containers = {{.requests = requests}}});
}

inline Node NodeOf(const Report& report, const NodeFacts& facts = {}, const Policy& policy = {}) {
  return {facts, std::make_shared<const Report>(report), policy};
}

// "numa 0,1 disks a volumes b", or the refusal's code.
inline std::string Outcome(const Verdict& verdict) {
  if (const auto* refusal = std::get_if<Refusal>(&verdict)) {
    return std::string(CodeName(refusal->code));
  }
  const Placement& placement = std::get<Fit>(verdict).placement;
  std::string text;
  for (const int id : placement.numa_nodes)
    text += (text.empty() ? "numa " : ",") + std::to_string(id);
  for (const auto& [word, ids] :
       {std::pair(" disks ", &placement.disks), std::pair(" volumes ", &placement.volume_disks)}) {
    for (const std::string& id : *ids) text.append(&id == ids->data() ? word : ",").append(id);
  }
  return text.empty() ? "fits" : text.substr(text.starts_with(' ') ? 1 : 0);
}

// Places the pod, and charges it if it fits.
inline std::string Take(Node& node, const Demand& demand, const Policy& policy = {},
                        const Volumes& volumes = {}) {
  const Verdict verdict = Place(node, demand, policy, volumes);
  if (const auto* fit = std::get_if<Fit>(&verdict)) node.Charge(demand, fit->placement);
  return Outcome(verdict);
}

inline std::string Try(const Report& report, const Demand& demand, const NodeFacts& facts = {},
                       const Policy& policy = {}) {
  return Outcome(Place(NodeOf(report, facts, policy), demand, policy));
}

}  // namespace berth
