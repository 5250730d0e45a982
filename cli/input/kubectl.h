// Reads objects from the cluster by running kubectl, so that every way of logging in that kubectl
// supports works here too. Each call blocks until kubectl has exited. Thread-safe.
#pragma once

#include <string>
#include <vector>

#include "cli/input/inventory.h"
#include "core/model/pod_usage.h"

namespace berth::cli {

class Kubectl {
 public:
  // `flags`, such as "--context=prod", are passed to every run of kubectl.
  explicit Kubectl(std::vector<std::string> flags) : flags_(std::move(flags)) {}

  // Fetches a pod from the namespace that the flags or the current context select.
  absl::StatusOr<JsonDocument> GetPod(const std::string& name) const;

  // Adds the Nodes, the NodeBerths and the pods that have not ended to `inventory`. If `node` is
  // not empty, it adds only those of that node.
  absl::Status ListNodesAndPods(const std::string& node, Inventory& inventory) const;
  absl::Status ListVolumes(Inventory& inventory) const;
  absl::Status ListBudgets(Inventory& inventory) const;
  absl::Status ListPriorityClasses(Inventory& inventory) const;
  absl::Status ListNamespaces(Inventory& inventory) const;
  absl::Status ListQuotas(Inventory& inventory) const;

  // Asks a node's plugin, through the API server's proxy, what the node's pods use at this moment.
  absl::StatusOr<NodeUsage> GetUsage(const PluginPod& plugin) const;

  // Runs kubectl without a shell, and returns its output. kubectl shares this program's standard
  // input and standard error, so that it can prompt for a login and show its own errors.
  absl::StatusOr<std::string> RunForText(const std::vector<std::string>& arguments) const;
  // The same, for a command that prints JSON.
  absl::StatusOr<JsonDocument> Run(const std::vector<std::string>& arguments) const;

 private:
  // Fetches a list one page at a time, so that the JSON of a large cluster is never in memory all
  // at once.
  absl::Status List(std::string_view path, const std::string& field_selector,
                    Inventory& inventory) const;

  std::vector<std::string> flags_;
};

}  // namespace berth::cli
