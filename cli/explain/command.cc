#include "cli/explain/command.h"

#include "cli/explain/explain.h"
#include "cli/input/kubectl.h"
#include "cli/shared/faults.h"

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
  const LoadOptions load{.only_node = wanted.node,
                         .reports_age = true,
                         .budgets = wanted.node.empty(),
                         .waiting_pods = wanted.node.empty()};
  BERTH_ASSIGN_OR_RETURN(const ClusterSnapshot cluster,
                         LoadSnapshot(common, load, std::move(inventory), notes));
  BERTH_ASSIGN_OR_RETURN(const std::size_t pod, FindPod(cluster, wanted.ns, wanted.name));

  const kube::Pod& found = cluster.pods[pod].pod;
  const NodeInfo* info = cluster.FindNode(found.node);
  const bool enforced = found.demand.NeedsPlacement() && found.phase == kube::Pod::Phase::kRunning;
  if (!common.live || !enforced || info == nullptr || !info->node.has_report() ||
      !WhyPluginIsDown(cluster, *info).empty()) {
    return Explain(cluster, pod);
  }
  const absl::StatusOr<NodeUsage> measured =
      Kubectl(common.kubectl_flags).GetUsage(info->node.report().plugin);
  if (!measured.ok()) {
    notes.push_back("went by the report of " + found.node + ", since " +
                    Message(measured.status()));
  }
  return Explain(cluster, pod, measured.ok() ? &*measured : nullptr);
}

}  // namespace berth::cli
