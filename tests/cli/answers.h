// What `plan` and `explain` answer for some YAML.
#pragma once

#include <fmt/format.h>

#include "cli/explain/explain.h"
#include "cli/plan/plan.h"
#include "tests/cli/objects.h"

namespace berth::cli {

// "node/NUMA nodes/disks" or the reason, for each pod.
inline std::vector<std::string> Answers(const std::string& yaml,
                                        Strategy strategy = Strategy::kSpread) {
  ClusterSnapshot cluster = ClusterOf(yaml, {.policy = {.strategy = strategy}});
  Notes notes;
  std::vector<std::string> answers;
  for (const Planned& planned : Plan(cluster, notes)) {
    const Placement& at = planned.placement;
    answers.push_back(planned.node_info == nullptr
                          ? planned.reason
                          : fmt::format("{}/{}/{}{}", planned.node_info->object.name,
                                        fmt::join(at.numa_nodes, ","), fmt::join(at.disks, ","),
                                        fmt::join(at.volume_disks, ",")));
  }
  return answers;
}

inline Notes NotesOfPlan(const std::string& yaml) {
  Notes notes;
  ClusterSnapshot cluster = BuildSnapshot(Read(yaml, notes).value(), {}, std::nullopt, notes);
  Plan(cluster, notes);
  return notes;
}

inline std::string ExplanationOf(const std::string& name, const std::string& yaml) {
  const ClusterSnapshot cluster = ClusterOf(yaml);
  return Explain(cluster, FindPod(cluster, "", name).value());
}

inline std::string Document(const std::string& members) { return "\n---\n{" + members + "}\n"; }

// A workload whose pods are like `pod`, and have the label app=NAME.
inline std::string Controller(const std::string& kind, const PodText& pod,
                              const std::string& spec = "", const std::string& metadata = "") {
  return Document(fmt::format(
      "kind: {0}, metadata: {{name: {1}, {2}}}, spec: {{selector: {3}, template: {{metadata: "
      "{{labels: {{app: {1}}}, {4}}}, spec: {5}}}, {6}}}",
      kind, pod.name, metadata,
      kind == "ReplicationController" ? "null" : "{matchLabels: {app: " + pod.name + "}}",
      pod.metadata, pod.Spec(), spec));
}

}  // namespace berth::cli
