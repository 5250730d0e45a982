// Completes a pod from the objects that it refers to, as the API server, Berth's webhook and
// kube-scheduler do: its PriorityClass, and the labels of namespaces.
#pragma once

#include <map>
#include <set>
#include <string>

#include "cli/input/notes.h"
#include "cli/input/pod_info.h"

namespace berth::cli {

// Not thread-safe.
class Admission {
 public:
  absl::Status AddPriorityClass(Json object);
  void AddNamespace(Json object);
  // Call this for the namespace of every pod, before the first call of Complete().
  void ExpectPodsIn(const std::string& ns) { with_pods_.insert(ns); }
  // The same for every node. The webhook makes spare pods only if some node lends.
  void ExpectNode(const NodeFacts& facts) { lends_ |= facts.allocatable[kSpareCpu] > 0; }

  // Whether the label of the pod's Namespace decides what the webhook makes of the pod.
  static bool DependsOnNamespace(const PodInfo& entry);

  void Complete(PodInfo& entry);
  // Says what Complete() had to assume.
  void AddNotes(Notes& notes) const;

 private:
  struct PriorityClass {
    std::string name;
    std::int32_t value = 0;
    bool may_preempt = true;
  };

  bool IsManaged(const PodInfo& entry) const;
  void FillInPriority(PodInfo& entry);
  void ChooseNamespaces(PodInfo& entry);
  bool Selects(const Requirements& labels, const std::string& ns);

  // By name. The global default is also listed under the empty name.
  std::map<std::string, PriorityClass> priority_classes_ = {
      {"system-cluster-critical", {"system-cluster-critical", 2'000'000'000}},
      {"system-node-critical", {"system-node-critical", 2'000'001'000}}};
  std::map<std::string, Labels> namespaces_;
  std::set<std::string> with_pods_;
  bool lends_ = false;
  std::set<std::string> unknown_classes_;
  std::set<std::string> unknown_namespaces_;
};

}  // namespace berth::cli
