// The stock scheduler's rules about which nodes a pod may use, whatever room they have. In a
// cluster they are applied before the extender is asked.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kube/objects/node_object.h"
#include "kube/objects/node_selector.h"

namespace berth::cli {

struct Taint {
  std::string key;
  std::string value;
  std::string effect;
};

// The taints that keep new pods away. A cordon counts as one, as it does for the scheduler.
std::vector<Taint> DecodeTaints(Json node);

class NodeRules {
 public:
  NodeRules() = default;
  explicit NodeRules(Json pod_spec);

  // Why the pod may not use the node, worded like Describe(); empty if it may.
  std::string_view Objection(const kube::NodeObject& node, const std::vector<Taint>& taints) const;

  // The pod's other hard rules, which only the scheduler evaluates, such as "pod anti-affinity".
  const std::vector<std::string_view>& unchecked() const { return unchecked_; }

  bool operator==(const NodeRules&) const = default;

 private:
  struct Toleration {
    std::string key;                   // Empty for any.
    std::optional<std::string> value;  // None for any.
    std::string effect;                // Empty for any.
    bool operator==(const Toleration&) const = default;
  };
  bool Tolerates(const Taint& taint) const;

  Requirements labels_;
  std::optional<kube::NodeSelector> affinity_;
  std::vector<Toleration> tolerations_;
  std::vector<std::string_view> unchecked_;
};

}  // namespace berth::cli
