#include "cli/explain/explain.h"

#include "cli/explain/bound.h"
#include "cli/explain/waiting.h"
#include "cli/shared/table.h"

namespace berth::cli {

absl::StatusOr<std::size_t> FindPod(const ClusterSnapshot& cluster, const std::string& ns,
                                    const std::string& name) {
  std::vector<std::string> keys;
  std::size_t found = 0;
  for (std::size_t i = 0; i < cluster.pods.size(); ++i) {
    const kube::Pod& pod = cluster.pods[i].pod;
    if (pod.name != name || (!ns.empty() && pod.ns != ns)) continue;
    keys.push_back(pod.Key());
    found = i;
  }
  if (keys.empty()) return Invalid("no pod is named " + (ns.empty() ? name : ns + "/" + name));
  if (keys.size() > 1) return Invalid("choose one of " + NameSome(keys) + " with -n");
  return found;
}

std::string Explain(const ClusterSnapshot& cluster, std::size_t pod, const NodeUsage* measured) {
  const PodInfo& entry = cluster.pods[pod];
  const std::string key = entry.pod.Key();
  if (entry.IsWaiting()) return Printable(ExplainWaiting(cluster, pod));
  if (entry.pod.phase == kube::Pod::Phase::kEnded) {
    return Printable(key + " has ended, and holds no room.\n" + entry.ending + "\n");
  }
  if (entry.pod.node.empty()) return Printable(key + " is being deleted, and has no node.\n");
  const NodeInfo* info = cluster.FindNode(entry.pod.node);
  if (info == nullptr) {
    return Printable(key + " is bound to " + entry.pod.node + ", but there is no such Node.\n");
  }
  return Printable(ExplainBound(cluster, pod, *info, measured));
}

}  // namespace berth::cli
