#include "kube/objects/workload.h"

#include "core/units/amount.h"

namespace berth::kube {

std::int64_t WantedPods(std::string_view kind, Json workload) {
  const Json spec = workload["spec"];
  if (kind != "Job") return spec["replicas"].Integer().value_or(1);
  if (spec["suspend"].Bool() == true) return 0;
  for (const Json condition : workload["status"]["conditions"]) {
    const std::string_view type = condition["type"].Text();
    if ((type == "Complete" || type == "Failed") && condition["status"].Text() == "True") return 0;
  }
  return std::min(spec["parallelism"].Integer().value_or(1),
                  Excess(spec["completions"].Integer().value_or(kUnlimited),
                         workload["status"]["succeeded"].Integer().value_or(0)));
}

}  // namespace berth::kube
