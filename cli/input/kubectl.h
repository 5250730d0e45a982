// The cluster, reached by running kubectl, so that every way of logging in works.
#pragma once

#include <string>
#include <vector>

#include "cli/input/inventory.h"

namespace berth::cli {

class Kubectl {
 public:
  // `flags`, such as "--context=prod", go to every call.
  explicit Kubectl(std::vector<std::string> flags) : flags_(std::move(flags)) {}

  // In the namespace that the flags or the context give.
  absl::StatusOr<JsonDocument> GetPod(const std::string& name) const;

  // Adds the Nodes, the NodeBerths and the pods that have not ended: those of `node`, or all if it
  // is empty.
  absl::Status ListNodesAndPods(const std::string& node, Inventory& inventory) const;
  absl::Status ListVolumes(Inventory& inventory) const;

 private:
  // No shell is involved. kubectl keeps our standard input and error, for its prompts and messages.
  absl::StatusOr<JsonDocument> Run(const std::vector<std::string>& arguments) const;
  // A page at a time, so that memory does not grow with the JSON of a large cluster.
  absl::Status List(std::string_view path, const std::string& field_selector,
                    Inventory& inventory) const;

  std::vector<std::string> flags_;
};

}  // namespace berth::cli
