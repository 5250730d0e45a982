#include "cli/top/command.h"

#include "cli/input/label_selector.h"
#include "cli/top/top.h"

namespace berth::cli {

absl::StatusOr<std::string> RunTop(const CommonOptions& common, const TopOptions& options,
                                   Notes& notes) {
  // With more nodes than this, each gets one line.
  constexpr std::size_t kMostNodesInDetail = 8;

  NodeFilter filter{.names = options.nodes};
  BERTH_ASSIGN_OR_RETURN(filter.labels, ParseLabelSelector(options.selector));
  if (options.sort_by != "name") filter.fullest_first = Resource::Named(options.sort_by);
  const LoadOptions load{.only_node = options.nodes.size() == 1 ? options.nodes.front() : "",
                         .reports_age = true};
  BERTH_ASSIGN_OR_RETURN(const ClusterSnapshot cluster,
                         LoadSnapshot(common, load, Inventory(), notes));
  BERTH_ASSIGN_OR_RETURN(const auto views, ViewNodes(cluster, filter));

  if (common.WantsJsonOrYaml()) return AsJsonOrYaml(TopAsJson(views), common);
  if (views.empty()) return "No nodes found.\n";
  const TopStyle style{common.output == "wide", options.terminal, options.colour};
  const bool few = views.size() <= kMostNodesInDetail || !options.nodes.empty();
  const bool pools = options.view.empty() ? few : options.view == "pools";
  return pools ? PoolsAsText(views, style) : NodesAsText(views, style);
}

}  // namespace berth::cli
