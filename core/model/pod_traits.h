// What Berth must know about a pod besides its demand: whether it may be evicted, and what other
// pods' rules make of it. These are plain values.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/model/pod_relations.h"

namespace berth {

enum class Lifetime : std::uint8_t {
  kFinishes,  // Its restartPolicy lets it end by itself, as a Job's pod does.
  kService,   // It runs until someone deletes it.
  kOfNode,    // It is a DaemonSet's pod or a static pod, and would come straight back.
};

// The replicas of a workload usually have equal traits, and can share one copy.
struct PodTraits {
  std::string ns;
  PackedLabels labels;
  // Stands for the ReplicaSet, StatefulSet or ReplicationController that owns the pod, and is 0 for
  // any other pod. kube-scheduler spreads the pods of these three kinds by default.
  std::uint64_t controller = 0;
  std::shared_ptr<const PodRelations> relations;  // Null if the pod has none.

  bool Matches(const PodSelector& selector) const;
  // Whether this pod's required anti-affinity may keep it apart from `other`.
  bool Repels(const PodTraits& other) const;
  std::size_t Hash() const;
  bool operator==(const PodTraits& other) const;
};

// The controller that will replace a pod.
struct PodOwner {
  std::string kind;  // With its API group, such as "StatefulSet.apps". Empty for a bare pod.
  std::string name;
  bool operator==(const PodOwner&) const = default;
};

// A PodDisruptionBudget.
struct DisruptionBudget {
  std::string ns;
  std::string name;
  Requirements selector;
  int allowed = 0;  // How many more of its pods may be evicted at the moment.
};

// All the budgets that a program knows. It does no locking of its own.
class DisruptionBudgets {
 public:
  void Put(DisruptionBudget budget);
  void Remove(const std::string& ns, const std::string& name);
  // Lowers what the budgets of `pod` allow, as the API server will when the pod is evicted.
  void Spend(const PodTraits& pod);
  // The pointers are valid until the budgets next change.
  absl::InlinedVector<const DisruptionBudget*, 1> Covering(const PodTraits& pod) const;

 private:
  std::map<std::string, std::map<std::string, DisruptionBudget>> by_namespace_;
};

}  // namespace berth
