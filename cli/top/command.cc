#include "cli/top/command.h"

#include "cli/input/label_selector.h"
#include "cli/top/measure.h"
#include "core/units/quantity.h"

namespace berth::cli {
namespace {

TopStyle StyleOf(const CommonOptions& common, const TopOptions& options) {
  return {common.output == "wide", options.terminal, options.colour};
}

std::vector<std::string> NodeNames(std::vector<std::string> words) {
  for (std::string& word : words) {
    for (const std::string_view prefix : {"node/", "nodes/"}) {
      if (word.starts_with(prefix)) word.erase(0, prefix.size());
    }
  }
  return words;
}

absl::StatusOr<std::string> ShowNodes(const ClusterSnapshot& cluster, const CommonOptions& common,
                                      const TopOptions& options, Requirements labels) {
  // With more nodes than this, each gets one line.
  constexpr std::size_t kMostNodesInDetail = 8;

  NodeFilter filter{NodeNames(options.words), std::move(labels)};
  if (options.sort_by != "name") filter.fullest_first = Resource::Named(options.sort_by);
  BERTH_ASSIGN_OR_RETURN(const auto views, ViewNodes(cluster, filter));
  if (common.WantsJsonOrYaml()) return AsJsonOrYaml(TopAsJson(views), common);
  if (views.empty()) return "No nodes found.\n";
  const bool few = views.size() <= kMostNodesInDetail || !filter.names.empty();
  const bool pools = options.view.empty() ? few : options.view == "pools";
  return (pools ? PoolsAsText : NodesAsText)(views, StyleOf(common, options));
}

absl::StatusOr<std::string> ShowPods(ClusterSnapshot cluster, const CommonOptions& common,
                                     const TopOptions& options, Requirements labels, Notes& notes) {
  using std::chrono::seconds;
  if (!options.view.empty() || options.sort_by != "name")
    return Invalid("--view and --sort-by are for nodes, and not for `top pods`");
  BERTH_ASSIGN_OR_RETURN(const auto window, Within("--window", ParseDuration(options.window)));
  if (window < seconds(1) || window > seconds(300))
    return Invalid("--window must be from 1s to 5m");
  if (!options.node.empty()) {
    const NodeInfo* info = cluster.FindNode(options.node);
    if (info == nullptr) return Invalid("no node is named " + options.node);
    cluster.nodes = {*info};
  }
  const PodFilter filter{{options.words.begin() + 1, options.words.end()},
                         options.all_namespaces ? "" : common.ns,
                         std::move(labels),
                         options.disk,
                         options.numa};
  BERTH_ASSIGN_OR_RETURN(std::vector<PodView> views, ViewPods(cluster, filter));
  if (common.live) {
    MeasurePods(Kubectl(common.kubectl_flags), cluster, window, views, notes);
  } else {
    notes.emplace_back("files show only what is reserved; use is measured in a live cluster");
  }
  if (common.WantsJsonOrYaml()) return AsJsonOrYaml(PodsAsJson(views), common);
  return views.empty() ? "No pods found.\n" : PodsAsText(views, StyleOf(common, options));
}

}  // namespace

absl::StatusOr<std::string> RunTop(const CommonOptions& common, const TopOptions& options,
                                   Notes& notes) {
  const bool says_pods = !options.words.empty() && options.words.front() == "pods";
  if (!says_pods && !options.pod_option.empty())
    return Invalid(options.pod_option + " is an option of `top pods`");
  BERTH_ASSIGN_OR_RETURN(Requirements labels, ParseLabelSelector(options.selector));
  LoadOptions load{
      .only_node = options.node, .reports_age = true, .all_volumes = !options.disk.empty()};
  if (!says_pods && options.words.size() == 1) load.only_node = NodeNames(options.words).front();
  BERTH_ASSIGN_OR_RETURN(ClusterSnapshot cluster, LoadSnapshot(common, load, Inventory(), notes));

  const bool means_node = options.pod_option.empty() && cluster.FindNode("pods") != nullptr;
  if (says_pods && !means_node)
    return ShowPods(std::move(cluster), common, options, std::move(labels), notes);
  if (says_pods) notes.emplace_back("this is the Node that is called pods; for pods, add -A");
  return ShowNodes(cluster, common, options, std::move(labels));
}

}  // namespace berth::cli
