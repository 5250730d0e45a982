// A pod, with the fields that the command-line tool needs and the daemons do not keep.
#pragma once

#include <memory>
#include <string>

#include "cli/input/resource_quota.h"
#include "core/model/volumes.h"
#include "kube/objects/pod.h"
#include "kube/objects/pod_node_rules.h"

namespace berth::cli {

struct PodTemplate;

// A required term of a pod's affinity or anti-affinity that chooses namespaces by their labels.
struct NamespaceChoice {
  bool anti = false;
  std::size_t term = 0;  // A position among the terms of that kind.
  Requirements labels;
  std::vector<std::string> names;  // The term chooses these namespaces too.
};

struct PodInfo {
  kube::Pod pod;
  Labels labels;

  // Set for a pod that a workload has yet to create. So that a large template takes memory only
  // once, such a pod has only its namespace, its name, `ordinal` and `only_node`. Spec() has what
  // the replicas share, and a ReplicaExpander gives the whole pod.
  std::shared_ptr<const PodTemplate> from;
  std::int64_t ordinal = 0;
  // The one node that the pod can go to, because a DaemonSet or its template names that node.
  std::string only_node;

  // The pod comes from a file and has not been created: the API server has yet to admit it.
  bool is_new = false;
  // For a new pod with berth.dev/scratch-volumes or berth.dev/spare: its JSON, which the webhook
  // may yet change.
  std::string source;
  QuotaUse quota_use;
  std::vector<NamespaceChoice> namespace_choices;

  // For a pod from a file that has no spec.priority: its priorityClassName, which may be empty.
  std::optional<std::string> priority_class;
  // For a pod that has ended: its phase, followed by its reason and message if it has them.
  std::string ending;
  bool ready = false;  // Its condition Ready is true.
  // For a bound pod: what the kubelet says about the first container that it cannot start.
  std::string container_problem;
  // This and the following members are filled in only for a pod that is not bound to a node.
  kube::SchedulingNeeds needs;
  // Its hard rules that only the cluster evaluates, such as "scheduling gates".
  std::vector<std::string_view> unchecked_rules;
  // The message of the condition PodScheduled, which says why the scheduler last failed to place
  // the pod.
  std::string scheduler_message;

  bool IsWaiting() const {
    return pod.node.empty() && pod.phase != kube::Pod::Phase::kEnded && !pod.deleting;
  }
  // The template of a replica, and otherwise the pod itself.
  const PodInfo& Spec() const;
};

// What the replicas of one workload share.
struct PodTemplate {
  PodInfo entry;  // It has the workload's own name.
  // A StatefulSet's claims. Each key lacks the "-ORDINAL" that is added for each replica.
  std::vector<Claim> claims;
};

inline const PodInfo& PodInfo::Spec() const { return from != nullptr ? from->entry : *this; }

PodInfo DecodePodInfo(Json object);
// The same for a pod of a file, or for one that a workload would create. It is new unless it has a
// UID or a phase, which only a cluster gives it.
PodInfo DecodeFilePod(Json object);

}  // namespace berth::cli
