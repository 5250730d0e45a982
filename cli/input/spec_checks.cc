#include "cli/input/spec_checks.h"

#include <fmt/core.h>

#include "absl/strings/ascii.h"
#include "core/text.h"
#include "core/units/quantity.h"

namespace berth::cli {
namespace {

bool IsExtended(std::string_view resource) { return resource.find('/') != std::string_view::npos; }

absl::Status CheckAmounts(Json amounts) {
  if (!amounts.IsNull() && !amounts.IsObject()) return Invalid("must be a map of amounts");
  return amounts.TryEachMember([](std::string_view name, Json value) {
    if (value.IsNull()) return absl::OkStatus();
    const auto parse = [&](Rounding rounding) {
      return ParseQuantity(value.Text(), Resource::Named(name), rounding);
    };
    const absl::StatusOr<Amount> amount = parse(Rounding::kUp);
    // The API server takes a quantity that overflows. Such a pod is refused, with that reason.
    if (absl::IsOutOfRange(amount.status())) return absl::OkStatus();
    if (IsExtended(name) && amount != parse(Rounding::kDown)) {
      return Invalid(
          fmt::format("{}: {} is not a whole number; m means thousandths, and M millions", name,
                      Quoted(value.Text())));
    }
    return Within(name, amount.status());
  });
}

absl::Status CheckResources(Json resources) {
  if (!resources.IsNull() && !resources.IsObject()) return Invalid("must be a map");
  return resources.TryEachMember([](std::string_view key, Json value) {
    if (key == "requests" || key == "limits") return Within(key, CheckAmounts(value));
    if (key == "claims") return absl::OkStatus();
    return Invalid(fmt::format("unknown key \"{}\"; amounts go under requests or limits", key));
  });
}

absl::Status CheckContainers(Json spec, std::string_view list) {
  if (!spec[list].IsNull() && !spec[list].IsArray()) {
    return Invalid(fmt::format("{} must be a list", list));
  }
  int index = 0;
  for (const Json container : spec[list]) {
    const std::string path = fmt::format("{}[{}]", list, index++);
    if (!container.IsObject()) return Invalid(path + " must be a map");
    if (!container["requests"].IsNull() || !container["limits"].IsNull()) {
      return Invalid(path + ": requests and limits go under resources");
    }
    BERTH_RETURN_IF_ERROR(Within(path, CheckSpelling(container, {"resources"})));
    BERTH_RETURN_IF_ERROR(Within(path + ".resources", CheckResources(container["resources"])));
  }
  return absl::OkStatus();
}

// Helm renders an unset map as [] and an unset list as {} often enough that both pass.
absl::Status CheckShapes(Json spec) {
  const auto is_empty = [](Json value) { return value.size() == 0 && value.Text().empty(); };
  for (const char* key : {"nodeSelector", "affinity"}) {
    if (!spec[key].IsObject() && !is_empty(spec[key]))
      return Invalid(fmt::format("{} must be a map", key));
  }
  for (const char* key : {"tolerations", "topologySpreadConstraints", "volumes"}) {
    if (!spec[key].IsArray() && !is_empty(spec[key]))
      return Invalid(fmt::format("{} must be a list", key));
  }
  return absl::OkStatus();
}

absl::Status CheckRules(Json spec) {
  BERTH_RETURN_IF_ERROR(CheckShapes(spec));
  for (const Json toleration : spec["tolerations"]) {
    const std::string_view op = toleration["operator"].Text();
    if (op.empty() || op == "Equal" || op == "Exists" || op == "Gt" || op == "Lt") continue;
    return Invalid(fmt::format("tolerations: the operator {} is not one of Equal, Exists, Gt, Lt",
                               Quoted(op)));
  }
  constexpr std::string_view kHard = "requiredDuringSchedulingIgnoredDuringExecution";
  const Json affinity = spec["affinity"];
  BERTH_RETURN_IF_ERROR(Within(
      "affinity", CheckSpelling(affinity, {"nodeAffinity", "podAffinity", "podAntiAffinity"})));
  for (const char* kind : {"podAffinity", "podAntiAffinity"}) {
    const Json terms = affinity[kind][kHard];
    if (!terms.IsArray() && terms.size() != 0)
      return Invalid(fmt::format("affinity.{}.{} must be a list", kind, kHard));
    for (const Json term : terms) {
      if (term["topologyKey"].Text().empty())
        return Invalid(fmt::format("affinity.{}: a required term has no topologyKey", kind));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckSpelling(Json object, std::initializer_list<std::string_view> keys) {
  const auto stem = [](std::string_view key) {
    if (key.ends_with('s')) key.remove_suffix(1);
    return absl::AsciiStrToLower(std::string(key));
  };
  return object.TryEachMember([&](std::string_view given, Json) {
    for (const std::string_view key : keys) {
      if (given != key && stem(given) == stem(key))
        return Invalid(fmt::format("\"{}\" is spelt {}", given, key));
    }
    return absl::OkStatus();
  });
}

absl::Status CheckPodSpec(Json spec) {
  BERTH_RETURN_IF_ERROR(
      CheckSpelling(spec, {"initContainers", "nodeName", "nodeSelector", "tolerations", "affinity",
                           "topologySpreadConstraints", "hostNetwork", "priorityClassName"}));
  BERTH_RETURN_IF_ERROR(CheckRules(spec));
  BERTH_RETURN_IF_ERROR(CheckContainers(spec, "initContainers"));
  BERTH_RETURN_IF_ERROR(CheckContainers(spec, "containers"));
  if (spec["containers"].size() == 0) return Invalid("it has no containers");
  BERTH_RETURN_IF_ERROR(Within("overhead", CheckAmounts(spec["overhead"])));
  for (const char* key : {"requests", "limits"}) {
    BERTH_RETURN_IF_ERROR(spec["resources"][key].TryEachMember([](std::string_view name, Json) {
      return IsExtended(name)
                 ? Invalid(fmt::format("resources: {} goes under a container's resources", name))
                 : absl::OkStatus();
    }));
  }
  return Within("resources", CheckResources(spec["resources"]));
}

}  // namespace berth::cli
