#include "cli/input/resource_quota.h"

#include <algorithm>

#include "core/model/demand.h"
#include "core/units/quantity.h"
#include "kube/objects/rate_quota.h"

namespace berth::cli {
namespace {

Amounts NativeAmounts(Json list) {
  static const Resource ephemeral = Resource::Named("ephemeral-storage");
  Amounts amounts;
  for (const Resource resource : {kCpu, kMemory, ephemeral}) {
    const Json quantity = list[resource.name()];
    if (quantity.IsNull()) continue;
    amounts.Set(resource, ParseQuantity(quantity.Text(), resource, Rounding::kUp).value_or(0));
  }
  return amounts;
}

bool AsksForCpuOrMemory(Json resources) {
  const Amounts limits = NativeAmounts(resources["limits"]);
  const Amounts requests = NativeAmounts(resources["requests"]);
  return std::max({limits[kCpu], limits[kMemory], requests[kCpu], requests[kMemory]}) > 0;
}

void FindUnstated(Json resources, std::vector<std::string_view>& unstated) {
  const auto lacks = [&](const char* list, const char* name) {
    return resources[list][name].IsNull();
  };
  // A request that is left out defaults to the limit.
  const std::pair<std::string_view, bool> keys[] = {
      {"limits.cpu", lacks("limits", "cpu")},
      {"limits.memory", lacks("limits", "memory")},
      {"requests.cpu", lacks("limits", "cpu") && lacks("requests", "cpu")},
      {"requests.memory", lacks("limits", "memory") && lacks("requests", "memory")}};
  for (const auto& [key, is_lacking] : keys) {
    if (is_lacking && std::ranges::count(unstated, key) == 0) unstated.push_back(key);
  }
}

bool CrossesNamespaces(Json affinity) {
  const auto crosses = [](Json term) {
    return term["namespaces"].size() != 0 || term["namespaceSelector"].IsObject();
  };
  bool any = false;
  for (const char* kind : {"podAffinity", "podAntiAffinity"}) {
    for (const Json term : affinity[kind]["requiredDuringSchedulingIgnoredDuringExecution"])
      any |= crosses(term);
    for (const Json item : affinity[kind]["preferredDuringSchedulingIgnoredDuringExecution"])
      any |= crosses(item["podAffinityTerm"]);
  }
  return any;
}

// Returns nothing for a key that bounds other objects than pods.
std::optional<ResourceQuota::Bound> BoundNamed(std::string_view key) {
  if (key == "pods" || key == "count/pods") return ResourceQuota::Bound{std::string(key), kPods};
  const bool of_limits = key.starts_with("limits.");
  const bool of_requests = key.starts_with("requests.");
  const std::string_view name = of_limits || of_requests ? key.substr(key.find('.') + 1) : key;
  const bool is_native = name == "cpu" || name == "memory" || name == "ephemeral-storage" ||
                         name.starts_with("hugepages-");
  if (!is_native && !(of_requests && name.find('/') != std::string_view::npos)) return std::nullopt;
  return ResourceQuota::Bound{std::string(key), Resource::Named(name), of_limits};
}

}  // namespace

QuotaUse DecodeQuotaUse(Json pod_spec) {
  QuotaUse use{.priority_class = pod_spec["priorityClassName"].String(),
               .has_deadline = !pod_spec["activeDeadlineSeconds"].IsNull(),
               .has_affinity_across_namespaces = CrossesNamespaces(pod_spec["affinity"])};
  const bool sized_as_whole = AsksForCpuOrMemory(pod_spec["resources"]);
  use.best_effort = !sized_as_whole;
  PodResources limits{.pod_level = NativeAmounts(pod_spec["resources"]["limits"])};
  for (const std::string_view list : {"initContainers", "containers"}) {
    for (const Json container : pod_spec[list]) {
      const Json resources = container["resources"];
      const bool lasts = list == "containers" || container["restartPolicy"].Text() == "Always";
      limits.containers.push_back({.kind = lasts ? Container::Kind::kApp : Container::Kind::kInit,
                                   .requests = NativeAmounts(resources["limits"])});
      use.best_effort = use.best_effort && !AsksForCpuOrMemory(resources);
      if (!sized_as_whole) FindUnstated(resources, use.unstated);
    }
  }
  use.limits = EffectiveRequests(limits);
  // The overhead is added only to a limit that the pod has.
  for (const auto& [resource, amount] : NativeAmounts(pod_spec["overhead"])) {
    if (use.limits[resource] > 0) use.limits.Add(resource, amount);
  }
  return use;
}

bool ResourceQuota::Covers(const QuotaUse& pod) const {
  return std::ranges::all_of(scopes, [&](const Requirement& scope) {
    if (scope.key == "PriorityClass") {
      return pod.priority_class.empty() ? scope.Accepts(std::nullopt)
                                        : scope.Accepts(pod.priority_class);
    }
    return scope.key == (pod.has_deadline ? "Terminating" : "NotTerminating") ||
           scope.key == (pod.best_effort ? "BestEffort" : "NotBestEffort") ||
           (scope.key == "CrossNamespacePodAffinity" && pod.has_affinity_across_namespaces);
  });
}

absl::StatusOr<ResourceQuota> DecodeResourceQuota(Json object) {
  const Json spec = object["spec"];
  const std::string_view ns = object["metadata"]["namespace"].Text();
  ResourceQuota quota{.ns = std::string(ns.empty() ? "default" : ns),
                      .name = object["metadata"]["name"].String(),
                      .rates = kube::DecodeRateQuota(object)};
  for (const Json scope : spec["scopes"]) quota.scopes.push_back({scope.String(), "Exists"});
  for (const Json item : spec["scopeSelector"]["matchExpressions"]) {
    quota.scopes.push_back({item["scopeName"].String(), item["operator"].String()});
    for (const Json value : item["values"]) quota.scopes.back().values.push_back(value.String());
  }
  const auto add_bound = [&](std::string_view key, Json hard) -> absl::Status {
    std::optional<ResourceQuota::Bound> bound = BoundNamed(key);
    if (!bound) return absl::OkStatus();
    const auto amount = ParseQuantity(hard.Text(), bound->resource, Rounding::kDown);
    // No pod can exceed an amount that is too large to count.
    if (absl::IsOutOfRange(amount.status())) return absl::OkStatus();
    BERTH_ASSIGN_OR_RETURN(bound->hard, Within(key, amount));
    const auto used =
        ParseQuantity(object["status"]["used"][key].Text(), bound->resource, Rounding::kUp);
    if (used.ok()) bound->used = *used;
    quota.bounds.push_back(*std::move(bound));
    return absl::OkStatus();
  };
  BERTH_RETURN_IF_ERROR(Within("spec.hard", spec["hard"].TryEachMember(add_bound)));
  return quota;
}

}  // namespace berth::cli
