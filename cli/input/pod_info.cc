#include "cli/input/pod_info.h"

#include <fmt/core.h>

#include "cli/input/json_edit.h"
#include "kube/objects/node_selector.h"
#include "kube/objects/pod_relations.h"
#include "kube/objects/spare_requests.h"

namespace berth::cli {
namespace {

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

std::vector<NamespaceChoice> ReadNamespaceChoices(Json affinity) {
  std::vector<NamespaceChoice> choices;
  for (const bool anti : {false, true}) {
    std::size_t position = 0;
    for (const Json term : affinity[anti ? "podAntiAffinity" : "podAffinity"]
                                   ["requiredDuringSchedulingIgnoredDuringExecution"]) {
      NamespaceChoice choice{anti, position++,
                             kube::DecodeLabelSelector(term["namespaceSelector"])};
      for (const Json name : term["namespaces"]) choice.names.push_back(name.String());
      if (!choice.labels.empty()) choices.push_back(std::move(choice));
    }
  }
  return choices;
}

std::vector<std::string_view> UncheckedRules(Json spec, const PodInfo& entry) {
  const PodTraits& traits = entry.pod.traits;
  std::size_t label_bytes = 0;
  for (const auto& [key, value] : entry.labels) label_bytes += key.size() + value.size() + 2;
  const std::pair<std::string_view, bool> rules[] = {
      {"attach limits, and where a provisioner can make a volume", !entry.pod.claims.empty()},
      {"resource claims", spec["resourceClaims"].size() != 0},
      {"scheduling gates", spec["schedulingGates"].size() != 0},
      {"what a RuntimeClass adds",
       entry.priority_class && !spec["runtimeClassName"].Text().empty()},
      {"labels past the first 4 KiB", label_bytes > PackedLabels::kMaxBytes},
      {"spread constraints and host ports past the first 64",
       spec["topologySpreadConstraints"].size() > kube::kMostPodTerms ||
           (traits.relations != nullptr &&
            traits.relations->host_ports.size() == kube::kMostPodTerms)}};
  std::vector<std::string_view> unchecked;
  for (const auto& [name, present] : rules) {
    if (present) unchecked.push_back(name);
  }
  return unchecked;
}

}  // namespace

PodInfo DecodePodInfo(Json object) {
  PodInfo entry{.pod = kube::DecodePod(object),
                .labels = kube::DecodeLabels(object["metadata"]["labels"])};
  entry.quota_use = DecodeQuotaUse(object["spec"]);
  entry.namespace_choices = ReadNamespaceChoices(object["spec"]["affinity"]);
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
  entry.unchecked_rules = UncheckedRules(object["spec"], entry);
  for (const Json condition : object["status"]["conditions"]) {
    if (condition["type"].Text() == "PodScheduled") {
      entry.scheduler_message = condition["message"].String();
    }
  }
  return entry;
}

PodInfo DecodeFilePod(Json object) {
  PodInfo entry = DecodePodInfo(object);
  entry.is_new = entry.pod.uid.empty() && object["status"]["phase"].IsNull();
  if (entry.is_new &&
      (kube::HasSpareLabel(object) ||
       !object["metadata"]["annotations"][kube::kScratchVolumesAnnotation].IsNull())) {
    JsonWriter out;
    CopyJson(object, out);
    entry.source = out.Take();
  }
  return entry;
}

}  // namespace berth::cli
