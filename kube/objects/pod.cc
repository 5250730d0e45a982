#include "kube/objects/pod.h"

#include <fmt/core.h>

#include <map>

#include "absl/hash/hash.h"
#include "core/model/report.h"
#include "core/text.h"
#include "core/units/quantity.h"
#include "kube/objects/pod_pinning.h"
#include "kube/objects/pod_relations.h"
#include "kube/objects/pod_warnings.h"

namespace berth::kube {
namespace {

// Bounds on what one pod can make Berth store and compute. No real pod comes near them.
constexpr std::size_t kMostOtherResources = 128;
constexpr std::size_t kMostChargedVolumes = 256;
constexpr std::size_t kLongestDiskClass = 253;
// Berth waits no longer than this for a terminating pod, whatever its grace period.
constexpr std::int64_t kLongestGraceSeconds = 3600;

// Reads a pod's resources, and keeps the first thing that is wrong with them.
class ResourceReader {
 public:
  explicit ResourceReader(Json pod) : spec_(pod["spec"]), status_(pod["status"]) {
    for (const Json condition : status_["conditions"]) {
      resize_infeasible_ |= condition["type"].Text() == "PodResizePending" &&
                            condition["reason"].Text() == "Infeasible";
    }
  }

  PodResources Read() {
    PodResources pod;
    for (const Json container : spec_["initContainers"]) {
      const bool sidecar = container["restartPolicy"].Text() == "Always";
      pod.containers.push_back(
          ReadContainer(container, sidecar ? Container::Kind::kSidecar : Container::Kind::kInit));
    }
    for (const Json container : spec_["containers"]) {
      pod.containers.push_back(ReadContainer(container, Container::Kind::kApp));
    }
    pod.pod_level = List(spec_["resources"]["requests"]);
    // The API server's default: the pod's limit, where no container has a request.
    const Amounts limits = List(spec_["resources"]["limits"]);
    const Amounts requested = limits.empty() ? Amounts() : EffectiveRequests(pod);
    for (const Amounts::Entry& limit : limits) {
      if (!pod.pod_level.Find(limit.resource) &&
          (limit.resource.IsHugePages() || !requested.Find(limit.resource))) {
        pod.pod_level.Set(limit.resource, limit.amount);
      }
    }
    pod.guaranteed = limits_equal_requests_ && !pod.containers.empty() && pod.pod_level.empty();
    if (status_.IsObject()) CountResize(pod);
    pod.overhead = List(spec_["overhead"]);
    return pod;
  }

  const std::string& problem() const { return problem_; }

 private:
  void Complain(const std::string& problem) {
    if (problem_.empty()) problem_ = problem;
  }

  // Returns nothing for a name that Berth leaves out of the pod's requests.
  std::optional<Resource> Named(std::string_view name) {
    if (std::ranges::count(kWellKnownNames, name) != 0) return Resource::Named(name);
    for (const Resource known : other_resources_) {
      if (known.name() == name) return known;
    }
    if (other_resources_.size() == kMostOtherResources) {
      Complain(
          fmt::format("the pod names more than the limit of {} resources", kMostOtherResources));
      return std::nullopt;
    }
    const std::optional<Resource> resource = Resource::NamedByPod(name);
    if (resource) other_resources_.push_back(*resource);
    return resource;
  }

  // Leaves out an amount that does not parse. If the pod is bound all the same, it is still
  // charged, pinned and limited by the others.
  Amounts List(Json list) {
    if (!list.IsNull() && !list.IsObject()) Complain("resources must map names to quantities");
    Amounts amounts;
    list.ForEachMember([&](std::string_view name, Json quantity) {
      const std::optional<Resource> resource = Named(name);
      if (!resource) return;
      const absl::StatusOr<Amount> amount =
          quantity.IsNull() ? 0 : ParseQuantity(quantity.Text(), *resource, Rounding::kUp);
      if (amount.ok()) {
        amounts.Set(*resource, *amount);
      } else {
        Complain(Message(Within(name, amount.status())));
      }
    });
    return amounts;
  }

  // Replaces the CPU and memory in `requests` by those that `list` has.
  void Overlay(Amounts& requests, Json list) {
    const Amounts amounts = List(list);
    for (const Resource resource : {kCpu, kMemory}) {
      if (const std::optional<Amount> amount = amounts.Find(resource))
        requests.Set(resource, *amount);
    }
  }

  // A pod has three sizes: the one in its spec, the one that the kubelet has allocated, and the one
  // that is in force. Each is summed over the containers, and the largest sum counts. So a pod that
  // moves a CPU from one container to another does not grow. An infeasible spec does not count.
  void CountResize(PodResources& pod) {
    std::map<std::string_view, Json> statuses;
    for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
      for (const Json status : status_[list]) statuses[status["name"].Text()] = status;
    }
    const Amounts wanted = EffectiveRequests(pod);
    Amounts largest = resize_infeasible_ ? Amounts() : wanted;
    PodResources sized = pod;
    for (const bool in_force : {false, true}) {
      const auto size_in = [&](Json status) {
        return in_force ? status["resources"]["requests"] : status["allocatedResources"];
      };
      for (Container& container : sized.containers)
        Overlay(container.requests, size_in(statuses[container.name]));
      Amounts whole = sized.pod_level;
      if (!whole.empty()) Overlay(whole, size_in(status_));
      for (const Amounts::Entry& stated : pod.pod_level)
        sized.pod_level.Set(stated.resource, whole[stated.resource]);
      largest.Raise(EffectiveRequests(sized));
    }
    for (const Resource resource : {kCpu, kMemory}) {
      if (largest[resource] != wanted[resource]) pod.pod_level.Set(resource, largest[resource]);
    }
  }

  Container ReadContainer(Json object, Container::Kind kind) {
    // A request that is left out defaults to the limit.
    Container container{object["name"].String(), kind, List(object["resources"]["limits"])};
    const Amount cpu_limit = container.requests[kCpu];
    const Amount memory_limit = container.requests[kMemory];
    for (const Amounts::Entry& request : List(object["resources"]["requests"])) {
      container.requests.Set(request.resource, request.amount);
    }
    limits_equal_requests_ &= cpu_limit > 0 && container.requests[kCpu] == cpu_limit &&
                              memory_limit > 0 && container.requests[kMemory] == memory_limit;
    return container;
  }

  Json spec_;
  Json status_;
  bool resize_infeasible_ = false;
  bool limits_equal_requests_ = true;      // For CPU and memory, in every container so far.
  std::vector<Resource> other_resources_;  // Those of the pod that are not in kWellKnownNames.
  std::string problem_;
};

// "namespace/name"; empty for a volume of another kind.
std::string ClaimOf(Json volume, const Pod& pod) {
  if (volume["ephemeral"].IsObject()) return fmt::format("{}-{}", pod.Key(), volume["name"].Text());
  const std::string_view name = volume["persistentVolumeClaim"]["claimName"].Text();
  return name.empty() ? "" : fmt::format("{}/{}", pod.ns, name);
}

// A pod's volumes matter only if it reserves I/O or wants a NUMA node near them. One with scratch
// disks has its I/O there.
void InferClaims(Pod& pod) {
  Demand& demand = pod.demand;
  if (!demand.slots[Scope::kDisk].empty() || (!demand.HasDiskRate() && !demand.NeedsPools()))
    return;
  for (const std::string& claim : pod.claims) {
    if (demand.claims.size() == kMostChargedVolumes) break;
    if (std::ranges::count(demand.claims, claim) == 0) demand.claims.push_back(claim);
  }
  demand.claims_inferred = !demand.claims.empty();
}

void ReadClaims(Json object, Pod& pod) {
  std::map<std::string_view, std::size_t> claim_of_volume;  // Positions in pod.claims.
  for (const Json volume : object["spec"]["volumes"]) {
    std::string claim = ClaimOf(volume, pod);
    if (claim.empty()) continue;
    claim_of_volume[volume["name"].Text()] = pod.claims.size();
    pod.claims.push_back(std::move(claim));
  }
  Demand& demand = pod.demand;
  const Json annotation = object["metadata"]["annotations"][kVolumesAnnotation];
  if (annotation.IsNull()) return InferClaims(pod);
  const std::vector<std::string_view> names = Split(annotation.Text(), ",");
  if (names.size() > kMostChargedVolumes) {
    demand.problem = fmt::format("{} names more than the limit of {} volumes", kVolumesAnnotation,
                                 kMostChargedVolumes);
    return;
  }
  for (const std::string_view name : names) {
    const auto found = claim_of_volume.find(name);
    if (found == claim_of_volume.end()) {
      demand.problem = fmt::format(
          "berth.dev/volumes names {} but the pod has no such volume with a claim", Quoted(name));
      return;
    }
    const std::string& claim = pod.claims[found->second];
    if (std::ranges::count(demand.claims, claim) == 0) demand.claims.push_back(claim);
  }
}

bool HasPreferences(Json spec) {
  for (const char* kind : {"nodeAffinity", "podAffinity", "podAntiAffinity"}) {
    if (spec["affinity"][kind]["preferredDuringSchedulingIgnoredDuringExecution"].size() > 0) {
      return true;
    }
  }
  for (const Json constraint : spec["topologySpreadConstraints"]) {
    if (constraint["whenUnsatisfiable"].Text() == "ScheduleAnyway") return true;
  }
  return false;
}

// The kubelet copies a static pod's UID into the annotation config.mirror, which the API server
// lets nobody add, change or remove later; config.hash has no such protection. Whoever creates a
// pod can set the annotation too, but the kubelet never starts such a pod or writes its status.
std::string_view KubeletUid(Json metadata, Json status) {
  const Json mirror = metadata["annotations"]["kubernetes.io/config.mirror"];
  if (!mirror.IsText()) return metadata["uid"].Text();
  if (!status["startTime"].IsText() && status["containerStatuses"].size() == 0) return {};
  // The UID becomes part of the paths of cgroups and scratch folders.
  const std::string_view uid = mirror.Text();
  const auto is_safe = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  return uid.size() <= 128 && std::ranges::all_of(uid, is_safe) ? uid : std::string_view();
}

void ReadDeviceContainers(Json spec, const PodResources& resources, Pod& pod) {
  const std::set<std::string_view> projected = ProjectedVolumes(spec["volumes"]);
  auto container = resources.containers.begin();
  for (const char* list : {"initContainers", "containers"}) {
    for (const Json object : spec[list]) {
      const Container& source = *container++;
      Container devices{source.name, source.kind};
      for (const Resource resource : {kNuma, kDisk}) {
        if (const Amount count = source.requests[resource]) devices.requests.Set(resource, count);
      }
      if (const Amount disks = std::min<Amount>(devices.requests[kDisk], kMaxPools)) {
        pod.scratch.holders.push_back({source.name, static_cast<int>(disks)});
        if (pod.colliding_mount.empty()) {
          pod.colliding_mount =
              pod.scratch.FindCollision(pod.scratch.holders.back(), object, projected);
        }
      }
      if (source.kind != Container::Kind::kInit && !devices.requests.empty()) {
        pod.device_containers.push_back(std::move(devices));
      }
    }
  }
}

void ReadTraits(Json object, Pod& pod) {
  const Json metadata = object["metadata"];
  const Json spec = object["spec"];
  pod.owner = DecodeOwner(metadata);
  const std::string_view restart = spec["restartPolicy"].Text();
  if (pod.owner.kind == "DaemonSet.apps" ||
      metadata["annotations"]["kubernetes.io/config.mirror"].IsText()) {
    pod.lifetime = Lifetime::kOfNode;
  } else if (restart == "Never" || restart == "OnFailure") {
    pod.lifetime = Lifetime::kFinishes;
  }
  pod.traits.ns = pod.ns;
  metadata["labels"].ForEachMember(
      [&](std::string_view key, Json value) { pod.traits.labels.Add(key, value.Text()); });
  const std::string& kind = pod.owner.kind;
  if (kind == "ReplicaSet.apps" || kind == "StatefulSet.apps" || kind == "ReplicationController")
    pod.traits.controller = std::max<std::uint64_t>(absl::HashOf(kind, pod.owner.name), 1);
  pod.traits.relations = DecodePodRelations(object);
}

}  // namespace

std::string DescribeCollision(const Pod& pod) {
  return fmt::format(
      "the pod's own mount at {} collides with a scratch folder, so its files may not reach the "
      "disk; remove that mount, or name its volume in {}",
      Quoted(pod.colliding_mount), kScratchVolumesAnnotation);
}

PodOwner DecodeOwner(Json metadata) {
  for (const Json owner : metadata["ownerReferences"]) {
    if (owner["controller"].Bool() != true) continue;
    const std::string_view version = owner["apiVersion"].Text();
    const std::size_t slash = version.find('/');
    std::string kind = owner["kind"].String();
    if (slash != std::string_view::npos) kind.append(".").append(version.substr(0, slash));
    return {std::move(kind), owner["name"].String()};
  }
  return {};
}

Pod DecodePod(Json object) {
  const Json metadata = object["metadata"];
  const Json annotations = metadata["annotations"];
  const Json spec = object["spec"];
  const Json status = object["status"];

  Pod pod;
  pod.ns = metadata["namespace"].Text().empty() ? "default" : metadata["namespace"].Text();
  pod.name = metadata["name"].Text();
  pod.uid = metadata["uid"].Text();
  pod.kubelet_uid = KubeletUid(metadata, status);
  pod.created = metadata["creationTimestamp"].Text();
  pod.node = spec["nodeName"].Text();
  pod.scheduler = spec["schedulerName"].Text();
  pod.nominated_node = status["nominatedNodeName"].Text();
  if (const std::string_view phase = status["phase"].Text(); phase == "Running") {
    pod.phase = Pod::Phase::kRunning;
  } else if (phase == "Succeeded" || phase == "Failed") {
    pod.phase = Pod::Phase::kEnded;
  }
  pod.admitted = pod.phase == Pod::Phase::kRunning || status["containerStatuses"].size() > 0;
  pod.deleting = metadata["deletionTimestamp"].IsText();
  pod.grace_period = std::chrono::seconds(std::clamp<std::int64_t>(
      metadata["deletionGracePeriodSeconds"].Integer().value_or(0), 0, kLongestGraceSeconds));
  pod.has_preferences = HasPreferences(spec);
  ReadTraits(object, pod);

  ResourceReader reader(object);
  const PodResources resources = reader.Read();
  Demand& demand = pod.demand = DemandOf(resources);
  demand.SetPriority(spec["priority"].Integer().value_or(0));
  ReadPinning(annotations, resources, demand);
  const std::string_view disk_class = Trim(annotations[kDiskClassAnnotation].Text());
  if (disk_class.size() <= kLongestDiskClass) {
    demand.disk_class = disk_class;
  } else {
    demand.problem = fmt::format("{} is longer than the limit of {} bytes", kDiskClassAnnotation,
                                 kLongestDiskClass);
  }
  ReadClaims(object, pod);
  if (auto layout = DecodeScratchLayout(annotations, demand.slots[Scope::kDisk].size());
      layout.ok()) {
    pod.scratch = *std::move(layout);
  } else if (demand.problem.empty()) {
    demand.problem = Message(layout.status());
  }
  if (!reader.problem().empty()) demand.problem = reader.problem();
  if (demand.requests[kNuma] > 0 || demand.requests[kDisk] > 0) {
    ReadDeviceContainers(spec, resources, pod);
  }

  pod.warnings = FindPodWarnings(object, resources);

  if (const Json proposal = annotations[kPlacementAnnotation]; proposal.IsText()) {
    const auto document = JsonDocument::Parse(proposal.String());
    if (document.ok() && document->root()["grants"].IsNull())
      pod.proposal = DecodePlacement(document->root());
  }
  return pod;
}

}  // namespace berth::kube
