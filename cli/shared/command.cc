#include "cli/shared/command.h"

#include "cli/input/input.h"
#include "cli/input/kubectl.h"
#include "kube/config/config_file.h"
#include "support/yaml.h"

namespace berth::cli {
namespace {

absl::StatusOr<Config> ReadConfig(const std::string& path) {
  if (path.empty()) return Config();
  BERTH_ASSIGN_OR_RETURN(std::string text, ReadInput(path, kube::kMaxConfigBytes));
  return Within(InputName(path), kube::ParseConfig(std::move(text)));
}

}  // namespace

absl::StatusOr<ClusterSnapshot> LoadSnapshot(const CommonOptions& options, const LoadOptions& load,
                                             Inventory inventory, Notes& notes) {
  BERTH_ASSIGN_OR_RETURN(Config config, ReadConfig(options.config));
  config.policy.strategy = load.strategy.value_or(config.policy.strategy);

  const Kubectl kubectl(options.kubectl_flags);
  if (options.live) BERTH_RETURN_IF_ERROR(kubectl.ListNodesAndPods(load.only_node, inventory));
  for (const std::string& path : options.files) BERTH_RETURN_IF_ERROR(inventory.AddPath(path));
  if (options.live && (load.all_volumes || inventory.NeedsVolumes()))
    BERTH_RETURN_IF_ERROR(kubectl.ListVolumes(inventory));
  // A user may lack the right to read these, and still gets an answer.
  const auto note_failure = [&](const absl::Status& status) {
    if (!status.ok()) notes.push_back("went on although it could not " + Message(status));
  };
  if (options.live && load.budgets) note_failure(kubectl.ListBudgets(inventory));
  if (options.live && inventory.NeedsPriorityClasses())
    note_failure(kubectl.ListPriorityClasses(inventory));
  if (options.live && load.waiting_pods) {
    if (inventory.HasWaitingPods()) note_failure(kubectl.ListQuotas(inventory));
    if (inventory.NeedsNamespaces()) note_failure(kubectl.ListNamespaces(inventory));
  }
  if (inventory.empty()) return Invalid("the input holds no Kubernetes objects");

  BERTH_ASSIGN_OR_RETURN(auto contents, std::move(inventory).Finish(notes));
  std::optional<kube::WallTime> now;
  if (options.live && load.reports_age) now = std::chrono::system_clock::now();
  return BuildSnapshot(std::move(contents), config, now, notes);
}

std::string AsJsonOrYaml(const std::string& json, const CommonOptions& options) {
  const std::string text = options.output == "yaml" ? JsonToYaml(json) : IndentJson(json);
  return text.ends_with('\n') ? text : text + "\n";
}

}  // namespace berth::cli
