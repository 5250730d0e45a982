#include "cli/input/workloads.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/input/json_edit.h"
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

absl::Status CheckCounts(std::string_view kind, Json workload) {
  const Json spec = workload["spec"];
  if (kind != "Job") return Count(spec, "replicas", 1, kMaxReplicas).status();
  BERTH_RETURN_IF_ERROR(Count(spec, "parallelism", 1, kMaxReplicas).status());
  BERTH_RETURN_IF_ERROR(Count(spec, "completions", 0).status());
  return Count(workload["status"], "succeeded", 0).status();
}

// The pod that the controller would send: the template in the workload's namespace, with a volume
// for each claim template. Such a volume replaces one of the same name.
absl::StatusOr<JsonDocument> PodOf(Json workload) {
  const Json pattern = workload["spec"]["template"];
  const std::string_view name = workload["metadata"]["name"].Text();
  JsonWriter out;
  out.BeginObject().Key("metadata").BeginObject().Field("name", name);
  CopyJson(workload["metadata"]["namespace"], out.Key("namespace"));
  CopyJson(pattern["metadata"]["labels"], out.Key("labels"));
  CopyJson(pattern["metadata"]["annotations"], out.Key("annotations"));
  CopyMembersBut("volumes", pattern["spec"], out.EndObject().Key("spec").BeginObject());
  out.Key("volumes").BeginArray();
  std::set<std::string_view> claimed;
  for (const Json claim : workload["spec"]["volumeClaimTemplates"]) {
    const std::string_view volume = claim["metadata"]["name"].Text();
    claimed.insert(volume);
    out.BeginObject().Field("name", volume).Key("persistentVolumeClaim").BeginObject();
    out.Field("claimName", fmt::format("{}-{}", volume, name)).EndObject().EndObject();
  }
  for (const Json volume : pattern["spec"]["volumes"]) {
    if (!claimed.contains(volume["name"].Text())) CopyJson(volume, out);
  }
  return JsonDocument::Parse(out.EndArray().EndObject().EndObject().Take());
}

PodInfo Replica(const Workload& workload, std::int64_t ordinal, Volumes& volumes) {
  const std::string suffix = fmt::format("-{}", ordinal);
  PodInfo replica = workload.pattern;
  replica.pod.name += suffix;
  for (Claim claim : workload.claim_templates) {
    const std::string pattern = std::exchange(claim.key, claim.key + suffix);
    std::ranges::replace(replica.pod.claims, pattern, claim.key);
    std::ranges::replace(replica.pod.demand.claims, pattern, claim.key);
    volumes.claims.try_emplace(claim.key, claim);
  }
  return replica;
}

}  // namespace

bool IsWorkloadKind(std::string_view kind) {
  return kind == "Deployment" || kind == "ReplicaSet" || kind == "StatefulSet" || kind == "Job";
}

absl::StatusOr<Workload> DecodeWorkload(std::string_view kind, Json object) {
  const Json spec = object["spec"];
  BERTH_RETURN_IF_ERROR(Within("spec.template", CheckPodSpec(spec["template"]["spec"])));
  BERTH_ASSIGN_OR_RETURN(const JsonDocument pod, PodOf(object));
  Workload workload{.kind = std::string(kind),
                    .pattern = DecodePodInfo(pod.root()),
                    .selector = kube::DecodeLabelSelector(spec["selector"])};
  const std::string_view owner = kind == "Deployment" ? "ReplicaSet" : kind;
  workload.pattern.pod.owner.kind = fmt::format("{}.{}", owner, kind == "Job" ? "batch" : "apps");
  const kube::Pod& pattern = workload.pattern.pod;
  BERTH_RETURN_IF_ERROR(CheckCounts(kind, object));
  workload.replicas = kube::WantedPods(kind, object);
  BERTH_ASSIGN_OR_RETURN(workload.first_ordinal, Count(spec["ordinals"], "start", 0, INT32_MAX));
  // The API server makes a Job's selector, so one that was never applied has none.
  if (workload.selector.empty()) workload.selector = {{"job-name", "In", {pattern.name}}};
  for (const Json item : spec["volumeClaimTemplates"]) {
    workload.claim_templates.push_back(kube::DecodeClaim(item));
    workload.claim_templates.back().key =
        fmt::format("{}/{}-{}", pattern.ns, item["metadata"]["name"].Text(), pattern.name);
  }
  return workload;
}

std::vector<PodInfo> MissingPods(const Workload& workload, std::span<const PodInfo> existing,
                                 Volumes& volumes) {
  const kube::Pod& pattern = workload.pattern.pod;
  std::set<std::string> own;
  for (const PodInfo& entry : existing) {
    if (entry.pod.ns == pattern.ns && !entry.pod.deleting &&
        entry.pod.phase != kube::Pod::Phase::kEnded && AllHold(workload.selector, entry.labels)) {
      own.insert(entry.pod.name);
    }
  }
  // A StatefulSet lacks particular ordinals; the others lack only a number of pods.
  const bool ordered = workload.kind == "StatefulSet";
  std::vector<PodInfo> missing;
  for (std::int64_t i = ordered ? 0 : std::ssize(own); i < workload.replicas; ++i) {
    const std::int64_t ordinal = workload.first_ordinal + i;
    if (ordered && own.contains(fmt::format("{}-{}", pattern.name, ordinal))) continue;
    missing.push_back(Replica(workload, ordinal, volumes));
  }
  return missing;
}

}  // namespace berth::cli
