#include "cli/input/pod_info.h"

#include <fmt/core.h>

#include "absl/strings/ascii.h"
#include "core/text.h"
#include "core/units/quantity.h"
#include "kube/objects/node_selector.h"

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

// Refuses a key that is one of `keys` but for its case or a final s.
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

void ReadBoundStatus(Json status, PodInfo& entry) {
  for (const Json condition : status["conditions"])
    entry.ready |= condition["type"].Text() == "Ready" && condition["status"].Text() == "True";
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json container : status[list]) {
      const Json waiting = container["state"]["waiting"];
      if (!entry.container_problem.empty() || waiting["message"].Text().empty()) continue;
      entry.container_problem = fmt::format("container {} waits: {}", container["name"].Text(),
                                            waiting["message"].Text());
    }
  }
}

}  // namespace

PodInfo DecodePodInfo(Json object) {
  PodInfo entry{.pod = kube::DecodePod(object),
                .labels = kube::DecodeLabels(object["metadata"]["labels"])};
  if (object["spec"]["priority"].IsNull())
    entry.priority_class = object["spec"]["priorityClassName"].String();
  if (entry.pod.phase == kube::Pod::Phase::kEnded) {
    entry.ending = object["status"]["phase"].Text();
    for (const char* key : {"reason", "message"}) {
      const std::string_view text = object["status"][key].Text();
      if (!text.empty()) entry.ending.append(": ").append(text);
    }
  }
  if (!entry.pod.node.empty()) {
    ReadBoundStatus(object["status"], entry);
    return entry;
  }
  entry.needs = kube::DecodeSchedulingNeeds(object);
  entry.unchecked_rules = kube::UncheckedRules(object["spec"]);
  for (const Json condition : object["status"]["conditions"]) {
    if (condition["type"].Text() == "PodScheduled") {
      entry.scheduler_message = condition["message"].String();
    }
  }
  return entry;
}

absl::Status CheckPodSpec(Json spec) {
  BERTH_RETURN_IF_ERROR(
      CheckSpelling(spec, {"initContainers", "nodeName", "nodeSelector", "tolerations"}));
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
