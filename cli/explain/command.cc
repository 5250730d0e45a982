#include "cli/explain/command.h"

#include "cli/explain/explain.h"
#include "cli/input/kubectl.h"

namespace berth::cli {

absl::StatusOr<std::string> RunExplain(const CommonOptions& common, const ExplainOptions& options,
                                       Notes& notes) {
  kube::Pod wanted{.ns = common.ns, .name = options.pod};
  for (const std::string_view prefix : {"pod/", "pods/", "po/"}) {
    if (options.pod.starts_with(prefix)) wanted.name.erase(0, prefix.size());
  }
  Inventory inventory(common.ns);
  if (common.live && common.files.empty()) {
    BERTH_ASSIGN_OR_RETURN(const JsonDocument pod,
                           Kubectl(common.kubectl_flags).GetPod(wanted.name));
    // The list of pods that LoadSnapshot() fetches leaves this pod out if it has ended.
    BERTH_RETURN_IF_ERROR(inventory.Add(pod.root(), Inventory::Origin::kCluster));
    wanted = kube::DecodePod(pod.root());
  }
  const LoadOptions load{
      .only_node = wanted.node, .reports_age = true, .budgets = wanted.node.empty()};
  BERTH_ASSIGN_OR_RETURN(const ClusterSnapshot cluster,
                         LoadSnapshot(common, load, std::move(inventory), notes));
  BERTH_ASSIGN_OR_RETURN(const std::size_t pod, FindPod(cluster, wanted.ns, wanted.name));
  return Explain(cluster, pod);
}

}  // namespace berth::cli
