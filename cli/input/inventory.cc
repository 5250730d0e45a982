#include "cli/input/inventory.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/input/input.h"
#include "cli/input/json_edit.h"
#include "cli/input/spec_checks.h"
#include "core/text.h"
#include "kube/objects/disruption_budget.h"
#include "support/yaml.h"

namespace berth::cli {
namespace {

std::string Title(ObjectType type, Json metadata) {
  const std::string_view kind = type.kind;
  const std::string_view name = metadata["name"].Text();
  if (type.IsClusterScoped()) return fmt::format("{} {}", kind, name);
  const std::string_view ns = metadata["namespace"].Text();
  return fmt::format("{} {}/{}", kind, ns.empty() ? "default" : ns,
                     name.empty() ? metadata["generateName"].Text() : name);
}

// Some kinds, such as an AccessList, only sound like lists.
bool IsList(ObjectType type, Json object) {
  constexpr std::string_view kEnding = "List";
  if (!type.kind.ends_with(kEnding)) return false;
  type.kind.remove_suffix(kEnding.size());
  return type.kind.empty() || type.IsRead() || object["items"].IsArray();
}

Inventory::PersistentVolume DecodePersistentVolume(Json object) {
  const Json spec = object["spec"];
  const Json claim = spec["claimRef"];
  const std::string_view ns = claim["namespace"].Text();
  const bool is_held = claim.IsObject() && object["status"]["phase"].Text() != "Released";
  return {kube::DecodeLocalVolume(object, {spec["storageClassName"].String()}),
          kube::DecodeNodeSelector(spec["nodeAffinity"]["required"]),
          is_held ? fmt::format("{}/{}", ns.empty() ? "default" : ns, claim["name"].Text()) : ""};
}

// The extender takes this taint off at a node's first report.
void RemoveStartupTaints(Inventory::Contents& contents) {
  for (auto& [name, node] : contents.nodes) {
    const auto berth = contents.reports.find(name);
    if (berth == contents.reports.end() || !berth->second.report) continue;
    std::erase_if(node.taints, [](const Taint& taint) { return taint.key == kube::kStartupTaint; });
  }
}

}  // namespace

absl::Status Inventory::AddPath(const std::string& path) {
  BERTH_ASSIGN_OR_RETURN(const std::vector<std::string> files, FilesAt(path));
  for (const std::string& file : files) {
    BERTH_ASSIGN_OR_RETURN(std::string text, ReadInput(file, kMaxFileBytes));
    BERTH_RETURN_IF_ERROR(Within(InputName(file), AddText(std::move(text), InputName(file))));
  }
  return absl::OkStatus();
}

absl::Status Inventory::AddText(std::string text, const std::string& name) {
  std::vector<std::string> repeats;
  BERTH_ASSIGN_OR_RETURN(const auto documents, ParseManifests(std::move(text), repeats));
  NoteAll(repeats, "took the last value of each repeated key in " + name, notes_);
  for (std::size_t i = 0; i < documents.size(); ++i) {
    const absl::Status status = Add(documents[i].root(), Origin::kFile);
    if (status.ok()) continue;
    return documents.size() == 1 ? status : Within(fmt::format("document {}", i + 1), status);
  }
  return absl::OkStatus();
}

absl::Status Inventory::Add(Json document, Origin origin) {
  ++documents_;
  return AddItem(document, {}, origin);
}

absl::Status Inventory::AddList(Json items, ObjectType implied, Origin origin) {
  if (!items.IsNull() && !items.IsArray()) return Invalid("items must be a list");
  int number = 0;
  for (const Json item : items) {
    ++number;
    if (item.IsNull()) continue;
    BERTH_RETURN_IF_ERROR(Within(fmt::format("item {}", number), AddItem(item, implied, origin)));
  }
  return absl::OkStatus();
}

absl::Status Inventory::AddItem(Json item, ObjectType implied, Origin origin) {
  if (item.IsArray()) return AddList(item, {}, origin);
  ObjectType type = implied;
  if (!item["kind"].IsNull()) type.kind = item["kind"].Text();
  if (!item["apiVersion"].IsNull()) type.api_version = item["apiVersion"].Text();
  if (!item.IsObject() || type.kind.empty())
    return Invalid("not a Kubernetes object: it has no kind");
  if (IsList(type, item)) {
    // The items of a typed list, such as a PodList, have no type of their own.
    type.kind.remove_suffix(std::string_view("List").size());
    return AddList(item["items"], type.kind.empty() ? ObjectType() : type, origin);
  }
  if (!type.IsRead()) {
    BERTH_ASSIGN_OR_RETURN(const std::string name, type.NameAsForeign());
    ++passed_over_[name];
    return absl::OkStatus();
  }
  if (!ns_.empty() && !type.IsClusterScoped() && item["metadata"]["namespace"].Text().empty()) {
    BERTH_ASSIGN_OR_RETURN(const JsonDocument moved, InNamespace(item, ns_));
    return AddItem(moved.root(), type, origin);
  }

  const bool named = !item["metadata"]["name"].Text().empty();
  const bool gets_name =
      (type.kind == "Pod" || type.IsWorkload()) && item["metadata"]["generateName"].IsText();
  if (!named && !gets_name) return Invalid(fmt::format("a {} has no metadata.name", type.kind));
  const std::string title = Title(type, item["metadata"]);
  if (origin == Origin::kFile) {
    if (named && !in_files_.insert(title).second) {
      given_twice_.push_back(title);
    } else if (type.kind == "Pod" && named && pod_positions_.contains(title)) {
      notes_.push_back(title + " replaces the cluster's pod of that name");
    }
    return Within(title, AddObject(type, item, origin));
  }
  if (in_files_.contains(title)) return absl::OkStatus();
  if (const absl::Status status = AddObject(type, item, origin); !status.ok()) {
    notes_.push_back(fmt::format("passed over {}: {}", title, Message(status)));
  }
  return absl::OkStatus();
}

absl::Status Inventory::AddObject(ObjectType type, Json object, Origin origin) {
  const std::string_view kind = type.kind;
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
    contents_.volumes[name] = DecodePersistentVolume(object);
  } else if (kind == "PersistentVolumeClaim") {
    const Claim claim = kube::DecodeClaim(object);
    contents_.claims[claim.key] = claim;
  } else if (kind == "PodDisruptionBudget") {
    if (auto budget = kube::DecodeDisruptionBudget(object))
      contents_.budgets.Put(*std::move(budget));
  } else if (kind == "ResourceQuota") {
    BERTH_ASSIGN_OR_RETURN(const ResourceQuota quota, DecodeResourceQuota(object));
    contents_.quotas[quota.ns + "/" + name] = quota;
  } else if (kind == "Namespace") {
    admission_.AddNamespace(object);
  } else if (kind == "PriorityClass") {
    return admission_.AddPriorityClass(object);
  } else {
    return AddWorkload(kind, object);
  }
  return absl::OkStatus();
}

absl::Status Inventory::AddWorkload(std::string_view kind, Json object) {
  const Json metadata = object["metadata"];
  std::string name = metadata["name"].String();
  if (name.empty()) name = fmt::format("{}{}", metadata["generateName"].Text(), workloads_.size());
  BERTH_ASSIGN_OR_RETURN(Workload workload, DecodeWorkload(kind, name, object));
  const auto [position, is_new] = workload_positions_.try_emplace(
      fmt::format("{} {}/{}", kind, workload.ns(), name), workloads_.size());
  if (is_new) workloads_.push_back({.pods_before = contents_.pods.size()});
  workloads_[position->second].workload = std::move(workload);
  return absl::OkStatus();
}

absl::Status Inventory::AddPod(Json object, Origin origin) {
  if (origin == Origin::kFile) BERTH_RETURN_IF_ERROR(CheckPodSpec(object["spec"]));
  PodInfo entry = origin == Origin::kFile ? DecodeFilePod(object) : DecodePodInfo(object);
  std::vector<PodInfo>& pods = contents_.pods;
  if (entry.pod.name.empty()) {
    entry.pod.name = fmt::format("{}{}", object["metadata"]["generateName"].Text(), pods.size());
    pods.push_back(std::move(entry));
    return absl::OkStatus();
  }
  const auto [position, is_new] = pod_positions_.try_emplace("Pod " + entry.pod.Key(), pods.size());
  if (is_new) pods.emplace_back();
  pods[position->second] = std::move(entry);
  return absl::OkStatus();
}

bool Inventory::AnyPod(absl::FunctionRef<bool(const PodInfo&)> matches) const {
  return std::ranges::any_of(contents_.pods, matches) ||
         std::ranges::any_of(workloads_, [&](const GivenWorkload& given) {
           return matches(given.workload.pattern->entry);
         });
}

bool Inventory::HasWaitingPods() const {
  return AnyPod([](const PodInfo& entry) { return entry.IsWaiting(); });
}

bool Inventory::NeedsNamespaces() const {
  return HasWaitingPods() && AnyPod([](const PodInfo& entry) {
           return !entry.namespace_choices.empty() || Admission::DependsOnNamespace(entry);
         });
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

absl::StatusOr<Inventory::Contents> Inventory::Finish(Notes& notes) && {
  notes.insert(notes.end(), notes_.begin(), notes_.end());
  for (const auto& [kind, count] : passed_over_) {
    notes.push_back(fmt::format("passed over {} object(s) of kind {}", count, kind));
  }
  if (!unknown_report_keys_.empty()) {
    notes.push_back("passed over unknown keys of NodeBerths: " +
                    Quoted(Join(unknown_report_keys_, ", ")));
  }
  NoteAll(given_twice_, "took the last of each object that is given twice", notes);

  std::vector<PodInfo*> all;
  for (PodInfo& entry : contents_.pods) all.push_back(&entry);
  for (GivenWorkload& given : workloads_) all.push_back(&given.workload.pattern->entry);
  for (const PodInfo* entry : all) admission_.ExpectPodsIn(entry->pod.ns);
  for (const auto& [name, node] : contents_.nodes) admission_.ExpectNode(node.facts);
  for (PodInfo* entry : all) admission_.Complete(*entry);
  admission_.AddNotes(notes);

  RemoveStartupTaints(contents_);
  BERTH_ASSIGN_OR_RETURN(contents_.pods, WithMissingPods(std::move(contents_.pods), workloads_,
                                                         contents_.nodes, notes));
  return std::move(contents_);
}

}  // namespace berth::cli
