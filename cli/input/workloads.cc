#include "cli/input/workloads.h"

#include <fmt/core.h>

#include <set>

#include "cli/input/json_edit.h"
#include "cli/input/spec_checks.h"
#include "kube/objects/node_selector.h"
#include "kube/objects/volume_objects.h"
#include "kube/objects/workload.h"

namespace berth::cli {
namespace {

absl::StatusOr<std::int64_t> Count(Json holder, std::string_view key, std::int64_t fallback,
                                   std::int64_t most = kUnlimited) {
  if (holder[key].IsNull()) return fallback;
  const std::int64_t count = holder[key].Integer().value_or(-1);
  if (count < 0) {
    return Invalid(fmt::format("{}: \"{}\" is not a count", key, holder[key].Text()));
  }
  if (count > most) return Invalid(fmt::format("{} is above the limit of {}", key, most));
  return count;
}

// `object` is a CronJob's jobTemplate, or else the workload.
absl::StatusOr<std::int64_t> ReadReplicas(std::string_view kind, Json object) {
  const Json spec = object["spec"];
  if (kind != "Job" && kind != "CronJob") {
    BERTH_RETURN_IF_ERROR(
        Within("spec", CheckSpelling(spec, {"replicas", "volumeClaimTemplates"})));
    return Count(spec, "replicas", 1, kMaxReplicas);
  }
  BERTH_RETURN_IF_ERROR(Within("spec", CheckSpelling(spec, {"parallelism", "completions"})));
  BERTH_RETURN_IF_ERROR(Count(spec, "parallelism", 1, kMaxReplicas).status());
  BERTH_RETURN_IF_ERROR(Count(spec, "completions", 0).status());
  BERTH_RETURN_IF_ERROR(Count(object["status"], "succeeded", 0).status());
  return kube::WantedPods("Job", object);
}

std::string WithGroup(std::string_view kind) {
  if (kind == "ReplicationController") return std::string(kind);
  return fmt::format("{}.{}", kind, kind.ends_with("Job") ? "batch" : "apps");
}

void WriteMetadata(const Workload& workload, Json ns, Json given, JsonWriter& out) {
  const std::string& name = workload.self.name;
  const bool of_job = workload.kind.ends_with("Job");
  CopyJson(ns, out.BeginObject().Field("name", name).Key("namespace"));
  CopyJson(given["annotations"], out.Key("annotations"));
  CopyMembersBut("", given["labels"], out.Key("labels").BeginObject());
  for (const char* label : {"job-name", "batch.kubernetes.io/job-name"}) {
    if (of_job && given["labels"][label].IsNull()) out.Field(label, name);
  }
  // A Deployment's pods belong to its ReplicaSet, and a CronJob's to its Job.
  std::string_view kind = workload.kind;
  std::string_view version = kind == "ReplicationController" ? "v1" : "apps/v1";
  if (kind == "Deployment") kind = "ReplicaSet";
  if (of_job) std::tie(kind, version) = std::pair("Job", "batch/v1");
  out.EndObject().Key("ownerReferences").BeginArray().BeginObject().Field("apiVersion", version);
  out.Field("kind", kind).Field("name", name).Key("controller").Bool(true);
  out.EndObject().EndArray().EndObject();
}

void WriteTolerations(const Workload& workload, Json spec, JsonWriter& out) {
  const auto tolerate = [&](std::string_view key, std::string_view effect) {
    out.BeginObject().Field("key", key).Field("operator", "Exists").Field("effect", effect);
    out.EndObject();
  };
  out.BeginArray();
  for (const Json toleration : spec["tolerations"]) CopyJson(toleration, out);
  // A pod that names its node never comes before the scheduler.
  if (!workload.node.empty()) tolerate("", "NoSchedule");
  if (workload.kind == "DaemonSet") {
    const std::string prefix = "node.kubernetes.io/";
    for (const char* key : {"not-ready", "unreachable"}) tolerate(prefix + key, "NoExecute");
    for (const char* key : {"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"})
      tolerate(prefix + key, "NoSchedule");
    if (spec["hostNetwork"].Bool() == true) tolerate(prefix + "network-unavailable", "NoSchedule");
  }
  out.EndArray();
}

// Each claim template gives a volume, which replaces one of the same name.
void WriteVolumes(const Workload& workload, Json spec, JsonWriter& out) {
  out.BeginArray();
  std::set<std::string_view> claimed;
  for (const Json claim : spec["volumeClaimTemplates"]) {
    const std::string_view volume = claim["metadata"]["name"].Text();
    claimed.insert(volume);
    out.BeginObject().Field("name", volume).Key("persistentVolumeClaim").BeginObject();
    out.Field("claimName", fmt::format("{}-{}", volume, workload.self.name));
    out.EndObject().EndObject();
  }
  for (const Json volume : spec["template"]["spec"]["volumes"]) {
    if (!claimed.contains(volume["name"].Text())) CopyJson(volume, out);
  }
  out.EndArray();
}

// The pod that the controller would send, without its nodeName.
absl::StatusOr<JsonDocument> PodOf(const Workload& workload, Json ns, Json spec) {
  const Json pod_spec = spec["template"]["spec"];
  JsonWriter out;
  WriteMetadata(workload, ns, spec["template"]["metadata"], out.BeginObject().Key("metadata"));
  out.Key("spec").BeginObject();
  pod_spec.ForEachMember([&](std::string_view key, Json value) {
    if (key != "volumes" && key != "tolerations" && key != "nodeName")
      CopyJson(value, out.Key(key));
  });
  WriteTolerations(workload, pod_spec, out.Key("tolerations"));
  WriteVolumes(workload, spec, out.Key("volumes"));
  return JsonDocument::Parse(out.EndObject().EndObject().Take());
}

}  // namespace

absl::StatusOr<Workload> DecodeWorkload(std::string_view kind, const std::string& name,
                                        Json object) {
  const bool is_cron = kind == "CronJob";
  const Json holder = is_cron ? object["spec"]["jobTemplate"] : object;
  const Json spec = holder["spec"];
  const Json ns = object["metadata"]["namespace"];
  Workload workload{.self = {WithGroup(kind), name},
                    .owner = kube::DecodeOwner(object["metadata"]),
                    .kind = std::string(kind),
                    .node = spec["template"]["spec"]["nodeName"].String()};
  // Every replica has a copy of these three.
  constexpr std::size_t kLongestName = 253;
  if (std::max({name.size(), ns.Text().size(), workload.node.size()}) > kLongestName)
    return Invalid(fmt::format("a name is longer than the limit of {} bytes", kLongestName));
  BERTH_RETURN_IF_ERROR(Within(is_cron ? "spec.jobTemplate.spec.template" : "spec.template",
                               CheckPodSpec(spec["template"]["spec"])));
  BERTH_ASSIGN_OR_RETURN(workload.replicas, ReadReplicas(kind, holder));
  if (is_cron && object["spec"]["suspend"].Bool() == true) workload.replicas = 0;
  BERTH_ASSIGN_OR_RETURN(workload.first_ordinal, Count(spec["ordinals"], "start", 0, INT32_MAX));

  BERTH_ASSIGN_OR_RETURN(const JsonDocument pod, PodOf(workload, ns, spec));
  workload.pattern = std::make_shared<PodTemplate>();
  workload.pattern->entry = DecodeFilePod(pod.root());
  for (const Json item : spec["volumeClaimTemplates"]) {
    workload.pattern->claims.emplace_back(kube::DecodeClaim(item)).key =
        fmt::format("{}/{}-{}", workload.ns(), item["metadata"]["name"].Text(), name);
  }

  workload.selector = kind == "ReplicationController" ? kube::DecodeRequiredLabels(spec["selector"])
                                                      : kube::DecodeLabelSelector(spec["selector"]);
  // The API server makes the selector of a Job, and of a ReplicationController that has none.
  if (workload.selector.empty()) {
    workload.selector = kind.ends_with("Job")
                            ? Requirements{{"job-name", "In", {name}}}
                            : kube::DecodeRequiredLabels(spec["template"]["metadata"]["labels"]);
  }
  return workload;
}

}  // namespace berth::cli
