#include "cli/plan/command.h"

#include "cli/plan/plan.h"

namespace berth::cli {

absl::StatusOr<std::string> RunPlan(const CommonOptions& common, const PlanOptions& options,
                                    Notes& notes) {
  BERTH_ASSIGN_OR_RETURN(ClusterSnapshot cluster,
                         LoadSnapshot(common,
                                      {.budgets = options.preempt,
                                       .waiting_pods = true,
                                       .strategy = StrategyNamed(options.strategy)},
                                      Inventory(common.ns), notes));
  const std::vector<Planned> plan = Plan(cluster, notes, options.preempt);
  if (common.output == "yaml") return PlanAsYaml(plan);
  return common.WantsJsonOrYaml() ? AsJsonOrYaml(PlanAsJson(plan), common) : PlanAsText(plan);
}

}  // namespace berth::cli
