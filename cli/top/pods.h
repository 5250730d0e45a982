// Works out and formats the answer of `top pods`: what each pod has reserved, what it uses, and how
// much of the time it is held back.
#pragma once

#include "cli/top/top.h"
#include "core/model/pod_usage.h"

namespace berth::cli {

struct PodFilter {
  std::vector<std::string> names;  // Empty for all.
  std::string ns;                  // Empty for all.
  Requirements labels;
  std::string disk;  // An id or a path. If set, only the pods that hold something of that disk.
  std::optional<int> numa;
};

// One resource of one pod in one pool. What was not measured is absent.
struct UsageView {
  Scope scope = Scope::kNode;
  std::string pool;
  Resource resource;
  Amount reserved = 0;
  std::optional<Amount> limit;
  std::optional<Amount> used;  // For a rate, the mean between two readings.
  std::optional<int> throttled_percent;
};

// Its pointers point into the ClusterSnapshot, which must outlive it.
struct PodView {
  const PodInfo* entry = nullptr;
  const NodeInfo* node_info = nullptr;
  const Placement* placement = nullptr;
  std::vector<UsageView> usages;
  std::vector<std::string> problems;
};

// Returns the bound pods that `filter` selects, with their reservations, by node and then by name.
// It is an error if the filter names a pod, a disk or a NUMA node that does not exist.
absl::StatusOr<std::vector<PodView>> ViewPods(const ClusterSnapshot& cluster,
                                              const PodFilter& filter);

// Fills in what the pod has used between two readings of its node.
void AddMeasurements(const NodeUsage& before, const NodeUsage& after, PodView& view);

std::string PodsAsText(const std::vector<PodView>& pods, const TopStyle& style);
std::string PodsAsJson(const std::vector<PodView>& pods);

}  // namespace berth::cli
