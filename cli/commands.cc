#include "cli/commands.h"

#include "cli/explain/explain.h"
#include "cli/input/input.h"
#include "cli/input/kubectl.h"
#include "cli/input/label_selector.h"
#include "cli/plan/plan.h"
#include "cli/top/top.h"
#include "kube/config/config_file.h"
#include "support/yaml.h"

namespace berth::cli {
namespace {

// With more nodes than this, `top` gives each one line.
constexpr std::size_t kMostNodesInDetail = 8;

enum class Ages { kIgnored, kCounted };

absl::StatusOr<Config> ReadConfig(const std::string& path) {
  if (path.empty()) return Config();
  BERTH_ASSIGN_OR_RETURN(std::string text, ReadInput(path, kube::kMaxConfigBytes));
  return Within(InputName(path), kube::ParseConfig(std::move(text)));
}

// Completes `inventory` from the cluster and the files. Of the cluster it reads only `node`, unless
// that is empty. The age of a report in a file says nothing, so it never counts.
absl::StatusOr<Cluster> Load(const Options& options, Inventory inventory, const std::string& node,
                             Ages ages, Notes& notes) {
  BERTH_ASSIGN_OR_RETURN(Config config, ReadConfig(options.config));
  config.policy.strategy = StrategyNamed(options.strategy).value_or(config.policy.strategy);

  const Kubectl kubectl(options.kubectl_flags);
  if (options.live) BERTH_RETURN_IF_ERROR(kubectl.ListMachines(node, inventory));
  for (const std::string& path : options.files) BERTH_RETURN_IF_ERROR(inventory.AddPath(path));
  if (options.live && inventory.NeedsVolumes())
    BERTH_RETURN_IF_ERROR(kubectl.ListVolumes(inventory));
  if (inventory.empty()) return Invalid("the input holds no Kubernetes objects");

  BERTH_ASSIGN_OR_RETURN(auto contents, std::move(inventory).Finish(notes));
  std::optional<kube::WallTime> now;
  if (options.live && ages == Ages::kCounted) now = std::chrono::system_clock::now();
  return BuildCluster(std::move(contents), config, now, notes);
}

bool IsStructured(const Options& options) {
  return options.output == "json" || options.output == "yaml";
}

std::string Structured(const std::string& json, const Options& options) {
  const std::string text = options.output == "yaml" ? JsonToYaml(json) : IndentJson(json);
  return text.ends_with('\n') ? text : text + "\n";
}

}  // namespace

absl::StatusOr<std::string> RunPlan(const Options& options, Notes& notes) {
  BERTH_ASSIGN_OR_RETURN(Cluster cluster,
                         Load(options, Inventory(options.ns), "", Ages::kIgnored, notes));
  const std::vector<Planned> plan = Plan(cluster, notes);
  return IsStructured(options) ? Structured(PlanAsJson(plan), options) : PlanAsText(plan);
}

absl::StatusOr<std::string> RunTop(const Options& options, Notes& notes) {
  NodeFilter filter{.names = options.nodes};
  BERTH_ASSIGN_OR_RETURN(filter.labels, ParseLabelSelector(options.selector));
  if (options.sort_by != "name") filter.fullest_first = Resource::Named(options.sort_by);
  const std::string only = options.nodes.size() == 1 ? options.nodes.front() : "";
  BERTH_ASSIGN_OR_RETURN(const Cluster cluster,
                         Load(options, Inventory(), only, Ages::kCounted, notes));
  BERTH_ASSIGN_OR_RETURN(const auto views, Survey(cluster, filter));

  if (IsStructured(options)) return Structured(TopAsJson(views), options);
  if (views.empty()) return "No nodes found.\n";
  const TopStyle style{options.output == "wide", options.terminal, options.colour};
  const bool few = views.size() <= kMostNodesInDetail || !options.nodes.empty();
  const bool pools = options.view.empty() ? few : options.view == "pools";
  return pools ? PoolsAsText(views, style) : NodesAsText(views, style);
}

absl::StatusOr<std::string> RunExplain(const Options& options, Notes& notes) {
  kube::Pod wanted{.ns = options.ns, .name = options.pod};
  for (const std::string_view prefix : {"pod/", "pods/", "po/"}) {
    if (options.pod.starts_with(prefix)) wanted.name.erase(0, prefix.size());
  }
  Inventory inventory(options.ns);
  if (options.live && options.files.empty()) {
    BERTH_ASSIGN_OR_RETURN(const JsonDocument pod,
                           Kubectl(options.kubectl_flags).GetPod(wanted.name));
    // The list that follows leaves it out if it has ended.
    BERTH_RETURN_IF_ERROR(inventory.Add(pod.root(), Inventory::Origin::kCluster));
    wanted = kube::DecodePod(pod.root());
  }
  BERTH_ASSIGN_OR_RETURN(const Cluster cluster,
                         Load(options, std::move(inventory), wanted.node, Ages::kCounted, notes));
  BERTH_ASSIGN_OR_RETURN(const std::size_t pod, FindPod(cluster, wanted.ns, wanted.name));
  return Explain(cluster, pod);
}

}  // namespace berth::cli
