#include "kube/objects/disruption_budget.h"

#include <algorithm>

#include "kube/objects/node_selector.h"

namespace berth::kube {

std::optional<DisruptionBudget> DecodeDisruptionBudget(Json object) {
  const Json metadata = object["metadata"];
  const Json status = object["status"];
  if (!object["spec"]["selector"].IsObject()) return std::nullopt;
  // The API server evicts nothing until the budget's controller has seen its latest spec.
  const bool current = status["observedGeneration"].Integer() >= metadata["generation"].Integer();
  const std::int64_t allowed = current ? status["disruptionsAllowed"].Integer().value_or(0) : 0;
  const std::string_view ns = metadata["namespace"].Text();
  return DisruptionBudget{
      .ns = std::string(ns.empty() ? "default" : ns),
      .name = metadata["name"].String(),
      .selector = DecodeLabelSelector(object["spec"]["selector"]),
      .allowed = static_cast<int>(std::clamp<std::int64_t>(allowed, 0, INT32_MAX))};
}

}  // namespace berth::kube
