#include "cli/input/admission.h"

#include <algorithm>

#include "cli/input/json_edit.h"
#include "core/text.h"
#include "kube/objects/node_selector.h"
#include "kube/objects/scratch_volumes.h"
#include "kube/objects/spare_requests.h"

namespace berth::cli {
namespace {

constexpr std::string_view kNamespaceNameLabel = "kubernetes.io/metadata.name";

std::string_view LabelOf(const Labels& labels, std::string_view key) {
  const auto found = labels.find(std::string(key));
  return found == labels.end() ? std::string_view() : found->second;
}

absl::Status ConvertPod(PodInfo& entry, bool lends) {
  BERTH_ASSIGN_OR_RETURN(const JsonDocument given, JsonDocument::Parse(entry.source));
  kube::PodChanges changes;
  if (lends) BERTH_RETURN_IF_ERROR(kube::ConvertToSpare(given.root(), changes));
  BERTH_RETURN_IF_ERROR(kube::ReplaceScratchVolumes(given.root(), changes));
  BERTH_ASSIGN_OR_RETURN(const JsonDocument changed, Patched(given.root(), changes.patch));
  // A name that was generated is not in the JSON.
  std::string name = std::move(entry.pod.name);
  entry.pod = kube::DecodePod(changed.root());
  entry.pod.name = std::move(name);
  entry.quota_use = DecodeQuotaUse(changed.root()["spec"]);
  for (std::string& message : changes.warnings)
    entry.pod.warnings.push_back({"WebhookWarning", std::move(message)});
  return absl::OkStatus();
}

void ApplyWebhook(PodInfo& entry, bool lends) {
  kube::Pod& pod = entry.pod;
  if (const absl::Status status =
          entry.source.empty() ? absl::OkStatus() : ConvertPod(entry, lends);
      !status.ok()) {
    pod.demand.problem = "Berth's webhook would refuse to create it: " + Message(status);
    std::erase_if(pod.warnings, [](const kube::Pod::Warning& warning) {
      return warning.reason == "ScratchVolumeNotReplaced" || warning.reason == "SpareNotConverted";
    });
  }
  if (pod.scheduler.empty() || pod.scheduler == "default-scheduler") pod.scheduler = "berth";
}

}  // namespace

absl::Status Admission::AddPriorityClass(Json object) {
  const std::string name = object["metadata"]["name"].String();
  const std::int64_t value = object["value"].Integer().value_or(INT64_MAX);
  if (value < INT32_MIN || value > INT32_MAX)
    return Invalid("value must be a whole number of 32 bits");
  priority_classes_[name] = {name, static_cast<std::int32_t>(value),
                             object["preemptionPolicy"].Text() != "Never"};
  if (object["globalDefault"].Bool() == true) priority_classes_[""] = priority_classes_[name];
  return absl::OkStatus();
}

void Admission::AddNamespace(Json object) {
  const std::string name = object["metadata"]["name"].String();
  Labels& labels = namespaces_[name] = kube::DecodeLabels(object["metadata"]["labels"]);
  labels[std::string(kNamespaceNameLabel)] = name;
}

bool Admission::DependsOnNamespace(const PodInfo& entry) {
  const std::string_view own = LabelOf(entry.labels, kube::kManagedLabel);
  return entry.is_new && own != "true" && own != "false";
}

bool Admission::IsManaged(const PodInfo& entry) const {
  if (!entry.is_new || entry.pod.ns == "kube-system") return false;
  if (lends_ && LabelOf(entry.labels, kube::kSpareLabel) == "true") return true;
  if (!DependsOnNamespace(entry)) return LabelOf(entry.labels, kube::kManagedLabel) == "true";
  const auto found = namespaces_.find(entry.pod.ns);
  return found != namespaces_.end() && LabelOf(found->second, kube::kManagedLabel) == "true";
}

void Admission::FillInPriority(PodInfo& entry) {
  if (!entry.priority_class) return;
  const auto found = priority_classes_.find(*entry.priority_class);
  if (found != priority_classes_.end()) {
    entry.pod.demand.SetPriority(found->second.value);
    entry.needs.may_preempt &= found->second.may_preempt;
    entry.quota_use.priority_class = found->second.name;
  } else if (!entry.priority_class->empty()) {
    unknown_classes_.insert(*entry.priority_class);
  }
}

bool Admission::Selects(const Requirements& labels, const std::string& ns) {
  if (const auto found = namespaces_.find(ns); found != namespaces_.end())
    return AllHold(labels, found->second);
  const auto is_by_name = [](const Requirement& label) { return label.key == kNamespaceNameLabel; };
  if (!std::ranges::all_of(labels, is_by_name)) unknown_namespaces_.insert(ns);
  return AllHold(labels, {{std::string(kNamespaceNameLabel), ns}});
}

void Admission::ChooseNamespaces(PodInfo& entry) {
  if (entry.namespace_choices.empty()) return;
  auto relations = std::make_shared<PodRelations>(*entry.pod.traits.relations);
  for (const NamespaceChoice& choice : entry.namespace_choices) {
    PodSelector& pods =
        (choice.anti ? relations->anti_affinity : relations->affinity)[choice.term].pods;
    pods.too_wide = false;
    pods.namespaces = choice.names;
    for (const std::string& ns : with_pods_) {
      if (Selects(choice.labels, ns)) pods.namespaces.push_back(ns);
    }
    // An empty list would stand for every namespace, and no namespace has an empty name.
    if (pods.namespaces.empty()) pods.namespaces.emplace_back();
  }
  entry.pod.traits.relations = std::move(relations);
}

void Admission::Complete(PodInfo& entry) {
  if (IsManaged(entry)) ApplyWebhook(entry, lends_);
  entry.source = std::string();
  FillInPriority(entry);
  ChooseNamespaces(entry);
}

void Admission::AddNotes(Notes& notes) const {
  if (!unknown_classes_.empty()) {
    notes.push_back("took 0 for the priority of each PriorityClass that is not in the input: " +
                    Quoted(Join(unknown_classes_, ", ")));
  }
  NoteAll({unknown_namespaces_.begin(), unknown_namespaces_.end()},
          "for a namespaceSelector, took each Namespace that is not in the input to have no labels",
          notes);
}

}  // namespace berth::cli
