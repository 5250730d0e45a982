// The rules of kube-scheduler that decide which nodes a pod may use, however much room they have:
// cordons, taints and tolerations, `nodeSelector` and required node affinity. In a cluster the
// scheduler applies them before it asks the extender. Berth applies them itself wherever it has to
// predict the scheduler, as `plan` and `explain` do. These are plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/labels.h"

namespace berth {

struct Taint {
  std::string key;
  std::string value;
  std::string effect;  // NoSchedule, NoExecute or PreferNoSchedule.

  // A PreferNoSchedule taint lowers the node's score in kube-scheduler, and keeps no pod away.
  bool IsSoft() const { return effect == "PreferNoSchedule"; }
  bool operator==(const Taint&) const = default;
};

struct Toleration {
  std::string key;                   // An empty key tolerates every key.
  std::optional<std::string> value;  // Absent for the operator Exists, which tolerates every value.
  std::string effect;                // An empty effect tolerates every effect.
  // How the taint's value must compare with `value`. The operators Gt and Lt compare integers.
  enum class Comparison : std::uint8_t { kEqual, kGreater, kLess };
  Comparison comparison = Comparison::kEqual;

  bool Tolerates(const Taint& taint) const;
  bool operator==(const Toleration&) const = default;
};

// The required node affinity of a pod or a PersistentVolume. A node matches if it meets all the
// requirements of at least one term. A term with no requirements matches no node.
struct NodeSelector {
  struct Term {
    Requirements labels;
    Requirements fields;  // Kubernetes allows only the field "metadata.name".
    bool operator==(const Term&) const = default;
  };
  std::vector<Term> terms;

  bool Matches(const std::string& node_name, const Labels& node_labels) const;
  bool operator==(const NodeSelector&) const = default;
};

// The parts of a Node that the rules look at. It is a view, and must not outlive that Node's data.
struct NodeTraits {
  const std::string& name;
  const Labels& labels;
  std::span<const Taint> taints;
  bool unschedulable = false;  // The node is cordoned.

  // The value of the label topology.kubernetes.io/zone, or an empty string.
  std::string_view Zone() const;
  // Whether the node has a PreferNoSchedule taint.
  bool IsSoftlyTainted() const;
};

// The rule that keeps a pod off a node.
enum class BrokenRule : std::uint8_t {
  kCordon,
  kTaint,
  kSelector,
  // PeerCheck finds these four.
  kHostPort,
  kSpread,
  kPodAffinity,
  kPodAntiAffinity,
};

// Worded to follow a number of nodes, like the description of a Refusal.
std::string_view Describe(BrokenRule rule);

// One pod's side of the rules.
struct NodeRules {
  Requirements node_selector;
  std::optional<NodeSelector> affinity;
  std::vector<Toleration> tolerations;
  // Preferred node affinity, which keeps the pod off no node.
  struct Preferred {
    NodeSelector nodes;
    int weight = 0;
    bool operator==(const Preferred&) const = default;
  };
  std::vector<Preferred> preferred;

  // Returns the first rule that keeps the pod off `node`, or nothing if the pod may use it.
  std::optional<BrokenRule> Check(const NodeTraits& node) const;
  // The two halves of Check().
  std::optional<BrokenRule> CheckTaints(const NodeTraits& node) const;
  bool Selects(const NodeTraits& node) const;

  // How many PreferNoSchedule taints of the node the pod does not tolerate.
  int CountSoftTaints(const NodeTraits& node) const;
  // The sum of the weights of the preferred terms that the node matches.
  int WeightOf(const NodeTraits& node) const;
  bool Tolerates(const Taint& taint) const;
  bool operator==(const NodeRules&) const = default;
};

}  // namespace berth
