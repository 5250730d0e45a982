// What the commands have in common: the options that say where their input comes from,
// reading that input, and printing JSON or YAML.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/shared/snapshot.h"

namespace berth::cli {

struct CommonOptions {
  std::vector<std::string> files;
  bool live = false;  // Read the cluster first, and then add the files to it.
  std::vector<std::string> kubectl_flags;
  std::string ns;
  std::string config;  // The path of Berth's Helm values; empty for the defaults.
  std::string output = "text";

  bool WantsJsonOrYaml() const { return output == "json" || output == "yaml"; }
};

// How one command wants the cluster read.
struct LoadOptions {
  std::string only_node;  // If set, only this node and its pods are fetched from the cluster.
  // Whether an old report counts as stale. It applies only with --live, since the age of a report
  // in a file says nothing about the node.
  bool reports_age = false;
  bool budgets = false;       // Whether PodDisruptionBudgets are needed, to name victims.
  bool waiting_pods = false;  // Whether waiting pods are judged, which takes quotas and namespaces.
  bool all_volumes = false;   // Whether volumes are needed even for pods that are charged on none.
  std::optional<Strategy> strategy;  // Overrides the configuration.
};

// Adds the cluster's objects and the files to `inventory`, and builds the snapshot. The error is
// absl::Unavailable if kubectl failed; any other error means bad input.
absl::StatusOr<ClusterSnapshot> LoadSnapshot(const CommonOptions& options, const LoadOptions& load,
                                             Inventory inventory, Notes& notes);

// Turns compact JSON into indented JSON or YAML, as --output asks.
std::string AsJsonOrYaml(const std::string& json, const CommonOptions& options);

}  // namespace berth::cli
