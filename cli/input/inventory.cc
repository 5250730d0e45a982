#include "cli/input/inventory.h"

#include <fmt/core.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "cli/input/input.h"
#include "cli/input/json_edit.h"
#include "core/text.h"
#include "kube/objects/disruption_budget.h"
#include "kube/objects/volume_objects.h"
#include "support/yaml.h"

namespace berth::cli {
namespace {

bool IsClusterScoped(std::string_view kind) {
  return kind == "Node" || kind == "NodeBerth" || kind == "PersistentVolume" ||
         kind == "PriorityClass";
}

bool IsUsed(std::string_view kind, Json object) {
  // Other projects have a Job or a StatefulSet of their own.
  const std::string_view version = object["apiVersion"].Text();
  if (IsWorkloadKind(kind)) {
    return version.empty() || version.starts_with("apps/") || version.starts_with("batch/");
  }
  return IsClusterScoped(kind) || kind == "Pod" || kind == "PersistentVolumeClaim" ||
         kind == "PodDisruptionBudget";
}

// A misspelt kind must not be passed over as if it were somebody else's.
absl::Status CheckKind(std::string_view kind) {
  constexpr std::string_view kKinds[] = {"Node",
                                         "NodeBerth",
                                         "Pod",
                                         "PersistentVolume",
                                         "PersistentVolumeClaim",
                                         "PodDisruptionBudget",
                                         "PriorityClass",
                                         "Deployment",
                                         "ReplicaSet",
                                         "StatefulSet",
                                         "Job",
                                         "List"};
  const std::string text(kind);
  for (const std::string_view known : kKinds) {
    if (kind != known && absl::EqualsIgnoreCase(text, std::string(known))) {
      return Invalid(fmt::format("kind {} is spelt {}", Quoted(kind), known));
    }
  }
  if (std::all_of(text.begin(), text.end(), absl::ascii_isalnum)) return absl::OkStatus();
  return Invalid(fmt::format("kind {} has more than letters and digits", Quoted(kind)));
}

std::string Title(std::string_view kind, Json metadata) {
  const std::string_view name = metadata["name"].Text();
  if (IsClusterScoped(kind)) return fmt::format("{} {}", kind, name);
  const std::string_view ns = metadata["namespace"].Text();
  return fmt::format("{} {}/{}", kind, ns.empty() ? "default" : ns,
                     name.empty() ? metadata["generateName"].Text() : name);
}

}  // namespace

absl::Status Inventory::AddPath(const std::string& path) {
  BERTH_ASSIGN_OR_RETURN(const std::vector<std::string> files, FilesAt(path));
  for (const std::string& file : files) {
    BERTH_ASSIGN_OR_RETURN(std::string text, ReadInput(file, kMaxFileBytes));
    BERTH_RETURN_IF_ERROR(Within(InputName(file), AddText(std::move(text))));
  }
  return absl::OkStatus();
}

absl::Status Inventory::AddText(std::string text) {
  BERTH_ASSIGN_OR_RETURN(const auto documents, ParseDocuments(std::move(text)));
  for (std::size_t i = 0; i < documents.size(); ++i) {
    const absl::Status status = Add(documents[i].root(), Origin::kFile);
    if (status.ok()) continue;
    return documents.size() == 1 ? status : Within(fmt::format("document {}", i + 1), status);
  }
  return absl::OkStatus();
}

absl::Status Inventory::Add(Json document, Origin origin) {
  ++documents_;
  return AddItem(document, "", origin);
}

absl::Status Inventory::AddItem(Json item, std::string_view implied_kind, Origin origin) {
  const std::string_view kind = item["kind"].IsNull() ? implied_kind : item["kind"].Text();
  if (item.IsArray() || kind.ends_with("List")) {
    const Json items = item.IsArray() ? item : item["items"];
    if (!items.IsNull() && !items.IsArray()) return Invalid("items must be a list");
    // The items of a typed list, such as a PodList, have no kind of their own.
    const std::string_view item_kind = item.IsArray() ? "" : kind.substr(0, kind.size() - 4);
    int number = 0;
    for (const Json member : items) {
      BERTH_RETURN_IF_ERROR(
          Within(fmt::format("item {}", ++number), AddItem(member, item_kind, origin)));
    }
    return absl::OkStatus();
  }
  if (!item.IsObject() || kind.empty()) return Invalid("not a Kubernetes object: it has no kind");
  if (!IsUsed(kind, item)) {
    BERTH_RETURN_IF_ERROR(CheckKind(kind));
    ++passed_over_[std::string(kind)];
    return absl::OkStatus();
  }
  if (!ns_.empty() && !IsClusterScoped(kind) && item["metadata"]["namespace"].Text().empty()) {
    BERTH_ASSIGN_OR_RETURN(const JsonDocument moved, InNamespace(item, ns_));
    return AddItem(moved.root(), kind, origin);
  }

  const bool named = !item["metadata"]["name"].Text().empty();
  const bool gets_name =
      (kind == "Pod" || kind == "Job") && item["metadata"]["generateName"].IsText();
  if (!named && !gets_name) return Invalid(fmt::format("a {} has no metadata.name", kind));
  const std::string title = Title(kind, item["metadata"]);
  if (origin == Origin::kFile) {
    if (named && !in_files_.insert(title).second) return Invalid(title + " is given twice");
    return Within(title, AddObject(kind, item, origin));
  }
  if (in_files_.contains(title)) return absl::OkStatus();
  if (const absl::Status status = AddObject(kind, item, origin); !status.ok()) {
    notes_.push_back(fmt::format("passed over {}: {}", title, Message(status)));
  }
  return absl::OkStatus();
}

absl::Status Inventory::AddObject(std::string_view kind, Json object, Origin origin) {
  const std::string name = object["metadata"]["name"].String();
  if (kind == "Pod") return AddPod(object, origin);
  if (kind == "Node") {
    BERTH_ASSIGN_OR_RETURN(kube::NodeObject node, kube::DecodeNode(object));
    contents_.nodes[name] = std::move(node);
  } else if (kind == "NodeBerth") {
    BERTH_ASSIGN_OR_RETURN(kube::NodeBerth berth, kube::DecodeNodeBerth(object));
    contents_.reports[name] = std::move(berth);
    if (origin == Origin::kFile) unknown_report_keys_.merge(kube::UnknownReportKeys(object));
  } else if (kind == "PersistentVolume") {
    if (const auto local = kube::DecodeLocalVolume(object))
      contents_.volumes.volumes[name] = local->volume;
  } else if (kind == "PersistentVolumeClaim") {
    const Claim claim = kube::DecodeClaim(object);
    contents_.volumes.claims[claim.key] = claim;
  } else if (kind == "PodDisruptionBudget") {
    if (auto budget = kube::DecodeDisruptionBudget(object))
      contents_.budgets.Put(*std::move(budget));
  } else if (kind == "PriorityClass") {
    const std::int64_t value = object["value"].Integer().value_or(INT64_MAX);
    if (value < INT32_MIN || value > INT32_MAX)
      return Invalid("value must be a whole number of 32 bits");
    priority_classes_[name] = {static_cast<std::int32_t>(value),
                               object["preemptionPolicy"].Text() != "Never"};
    if (object["globalDefault"].Bool() == true) priority_classes_[""] = priority_classes_[name];
  } else {
    // `kubectl get all` lists a Deployment's ReplicaSets too, whose pods are the Deployment's.
    if (kind == "ReplicaSet" && object["metadata"]["ownerReferences"].size() != 0) {
      return absl::OkStatus();
    }
    BERTH_ASSIGN_OR_RETURN(Workload workload, DecodeWorkload(kind, object));
    if (name.empty()) {
      workload.pattern.pod.name =
          fmt::format("{}{}", object["metadata"]["generateName"].Text(), workloads_.size());
    }
    workloads_.emplace_back(contents_.pods.size(), std::move(workload));
  }
  return absl::OkStatus();
}

absl::Status Inventory::AddPod(Json object, Origin origin) {
  if (origin == Origin::kFile) BERTH_RETURN_IF_ERROR(CheckPodSpec(object["spec"]));
  PodInfo entry = DecodePodInfo(object);
  std::vector<PodInfo>& pods = contents_.pods;
  if (entry.pod.name.empty()) {
    entry.pod.name = fmt::format("{}{}", object["metadata"]["generateName"].Text(), pods.size());
    pods.push_back(std::move(entry));
    return absl::OkStatus();
  }
  const auto [position, is_new] = pod_positions_.try_emplace(entry.pod.Key(), pods.size());
  if (is_new) {
    pods.push_back(std::move(entry));
  } else {
    if (origin == Origin::kFile) {
      notes_.push_back(
          fmt::format("Pod {} replaces the cluster's pod of that name", position->first));
    }
    pods[position->second] = std::move(entry);
  }
  return absl::OkStatus();
}

bool Inventory::AnyPod(absl::FunctionRef<bool(const PodInfo&)> matches) const {
  return std::ranges::any_of(contents_.pods, matches) ||
         std::ranges::any_of(workloads_,
                             [&](const auto& placed) { return matches(placed.second.pattern); });
}

bool Inventory::NeedsVolumes() const {
  return AnyPod([](const PodInfo& entry) {
    const Demand& demand = entry.pod.demand;
    return !entry.pod.claims.empty() &&
           (!demand.claims.empty() || demand.HasDiskRate() || entry.IsWaiting());
  });
}

bool Inventory::NeedsPriorityClasses() const {
  return AnyPod([](const PodInfo& entry) { return !entry.priority_class.value_or("").empty(); });
}

// Does what the API server does when the pod is created.
void Inventory::FillInPriority(PodInfo& entry, std::set<std::string>& unknown) const {
  if (!entry.priority_class) return;
  const auto found = priority_classes_.find(*entry.priority_class);
  if (found != priority_classes_.end()) {
    entry.pod.demand.priority = found->second.value;
    entry.needs.may_preempt &= found->second.may_preempt;
  } else if (!entry.priority_class->empty()) {
    unknown.insert(*entry.priority_class);
  }
}

absl::StatusOr<Inventory::Contents> Inventory::Finish(Notes& notes) && {
  notes.insert(notes.end(), notes_.begin(), notes_.end());
  for (const auto& [kind, count] : passed_over_) {
    notes.push_back(fmt::format("passed over {} object(s) of kind {}", count, kind));
  }
  if (!unknown_report_keys_.empty()) {
    notes.push_back("passed over unknown keys of NodeBerths: " +
                    Quoted(Join(unknown_report_keys_, ", ")));
  }
  std::set<std::string> unknown;
  for (PodInfo& entry : contents_.pods) FillInPriority(entry, unknown);
  for (auto& [position, workload] : workloads_) FillInPriority(workload.pattern, unknown);
  if (!unknown.empty()) {
    notes.push_back("took 0 for the priority of each PriorityClass that is not in the input: " +
                    Quoted(Join(unknown, ", ")));
  }
  if (workloads_.empty()) return std::move(contents_);

  std::vector<PodInfo> pods;
  auto given = contents_.pods.begin();
  std::int64_t made = 0;
  for (const auto& [position, workload] : workloads_) {
    const std::vector<PodInfo> missing = MissingPods(workload, contents_.pods, contents_.volumes);
    if ((made += std::ssize(missing)) > kMaxReplicas) {
      return Invalid(
          fmt::format("the workloads make more than the limit of {} pods", kMaxReplicas));
    }
    if (std::ssize(missing) < workload.replicas) {
      notes.push_back(fmt::format("{} {} has {} of its {} pods already; they stay as they are",
                                  workload.kind, workload.pattern.pod.Key(),
                                  workload.replicas - std::ssize(missing), workload.replicas));
    }
    const auto before = contents_.pods.begin() + position;
    pods.insert(pods.end(), given, before);
    pods.insert(pods.end(), missing.begin(), missing.end());
    given = before;
  }
  pods.insert(pods.end(), given, contents_.pods.end());
  contents_.pods = std::move(pods);
  return std::move(contents_);
}

}  // namespace berth::cli
