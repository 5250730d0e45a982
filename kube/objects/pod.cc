#include "kube/objects/pod.h"

#include <fmt/core.h>

#include "core/model/report.h"
#include "core/text.h"
#include "kube/objects/resource_list.h"

namespace berth::kube {
namespace {

constexpr const char* kVolumes = "berth.dev/volumes";
constexpr const char* kNumaPolicy = "berth.dev/numa-policy";
constexpr const char* kNumaMemory = "berth.dev/numa-memory";
constexpr const char* kDiskClass = "berth.dev/disk-class";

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
    for (const Amounts::Entry& limit : List(spec_["resources"]["limits"])) {
      if (!pod.pod_level.Find(limit.resource) &&
          (limit.resource.IsHugePages() || !EffectiveRequests(pod).Find(limit.resource))) {
        pod.pod_level.Set(limit.resource, limit.amount);
      }
    }
    if (!pod.pod_level.empty()) Resize(pod.pod_level, status_, true);
    pod.overhead = List(spec_["overhead"]);
    return pod;
  }

  const std::string& problem() const { return problem_; }

 private:
  Amounts List(Json list) {
    absl::StatusOr<Amounts> amounts = DecodeResourceList(list, Rounding::kUp);
    if (amounts.ok()) return *std::move(amounts);
    if (problem_.empty()) problem_ = Message(amounts.status());
    // A bound pod is still charged for the rest.
    Amounts readable;
    list.ForEachMember([&](std::string_view name, Json quantity) {
      if (name != kCpu.name() && name != kMemory.name()) return;
      const Resource resource = Resource::Named(name);
      readable.Set(resource, ParseQuantity(quantity.Text(), resource, Rounding::kUp).value_or(0));
    });
    return readable;
  }

  // While a resize is under way, the larger of the old and the new size counts.
  void Resize(Amounts& requests, Json status, bool pod_level) {
    if (!status["resources"].IsObject()) return;
    Amounts actual = List(status["resources"]["requests"]);
    actual.Raise(List(status["allocatedResources"]));
    for (const Resource resource : {kCpu, kMemory}) {
      const std::optional<Amount> amount = actual.Find(resource);
      if (!amount || (pod_level && !requests.Find(resource))) continue;
      requests.Set(resource, resize_infeasible_ ? *amount : std::max(*amount, requests[resource]));
    }
  }

  Container ReadContainer(Json object, Container::Kind kind) {
    // A request that is left out defaults to the limit.
    Container container{object["name"].String(), kind, List(object["resources"]["limits"])};
    for (const Amounts::Entry& request : List(object["resources"]["requests"])) {
      container.requests.Set(request.resource, request.amount);
    }
    if (kind == Container::Kind::kInit) return container;
    const bool app = kind == Container::Kind::kApp;
    for (const Json status : status_[app ? "containerStatuses" : "initContainerStatuses"]) {
      if (status["name"].Text() == container.name) Resize(container.requests, status, false);
    }
    return container;
  }

  Json spec_;
  Json status_;
  bool resize_infeasible_ = false;
  std::string problem_;
};

// Whether an annotation that has two values has the second.
bool Switch(Json annotations, std::string_view key, std::string_view usual, std::string_view other,
            std::string& problem) {
  const std::string_view value = Trim(annotations[key].Text());
  if (!value.empty() && value != usual && value != other) {
    problem = fmt::format("{} is {}; write {} or {}", key, Quoted(value), usual, other);
  }
  return value == other;
}

// "namespace/name"; empty for a volume of another kind.
std::string ClaimOf(Json volume, const Pod& pod) {
  if (volume["ephemeral"].IsObject()) return fmt::format("{}-{}", pod.Key(), volume["name"].Text());
  const std::string_view name = volume["persistentVolumeClaim"]["claimName"].Text();
  return name.empty() ? "" : fmt::format("{}/{}", pod.ns, name);
}

void ReadClaims(Json object, Pod& pod) {
  for (const Json volume : object["spec"]["volumes"]) {
    if (std::string claim = ClaimOf(volume, pod); !claim.empty())
      pod.claims.push_back(std::move(claim));
  }
  Demand& demand = pod.demand;
  for (const std::string_view name :
       Split(object["metadata"]["annotations"][kVolumes].Text(), ",")) {
    std::string claim;
    for (const Json volume : object["spec"]["volumes"]) {
      if (volume["name"].Text() == name) claim = ClaimOf(volume, pod);
    }
    if (claim.empty()) {
      demand.problem = fmt::format(
          "berth.dev/volumes names {} but the pod has no such volume with a claim", Quoted(name));
      return;
    }
    if (std::count(demand.claims.begin(), demand.claims.end(), claim) == 0) {
      demand.claims.push_back(std::move(claim));
    }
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

std::string CollidingMount(Json container, Amount disks) {
  for (const Json mount : container["volumeMounts"]) {
    const std::string path = mount["mountPath"].String() + "/";
    for (Amount disk = 0; disk < disks; ++disk) {
      if (path.starts_with(fmt::format("{}{}/", kScratchMountPrefix, disk))) {
        return mount["mountPath"].String();
      }
    }
  }
  return {};
}

void ReadDeviceContainers(Json spec, const PodResources& resources, Pod& pod) {
  auto container = resources.containers.begin();
  for (const char* list : {"initContainers", "containers"}) {
    for (const Json object : spec[list]) {
      const Container& source = *container++;
      Container devices{source.name, source.kind};
      for (const Resource resource : {kNuma, kDisk}) {
        if (const Amount count = source.requests[resource]) devices.requests.Set(resource, count);
      }
      if (pod.colliding_mount.empty()) {
        pod.colliding_mount =
            CollidingMount(object, std::min<Amount>(devices.requests[kDisk], kMaxPools));
      }
      if (source.kind != Container::Kind::kInit && !devices.requests.empty()) {
        pod.device_containers.push_back(std::move(devices));
      }
    }
  }
}

}  // namespace

Pod DecodePod(Json object) {
  const Json metadata = object["metadata"];
  const Json annotations = metadata["annotations"];
  const Json spec = object["spec"];
  const Json status = object["status"];

  Pod pod;
  pod.ns = metadata["namespace"].Text().empty() ? "default" : metadata["namespace"].Text();
  pod.name = metadata["name"].Text();
  pod.uid = metadata["uid"].Text();
  const bool mirror = annotations["kubernetes.io/config.mirror"].IsText();
  pod.kubelet_uid = mirror ? annotations["kubernetes.io/config.hash"].String() : pod.uid;
  pod.created = metadata["creationTimestamp"].Text();
  pod.node = spec["nodeName"].Text();
  pod.nominated_node = status["nominatedNodeName"].Text();
  if (const std::string_view phase = status["phase"].Text(); phase == "Running") {
    pod.phase = Pod::Phase::kRunning;
  } else if (phase == "Succeeded" || phase == "Failed") {
    pod.phase = Pod::Phase::kEnded;
  }
  pod.admitted = pod.phase == Pod::Phase::kRunning || status["containerStatuses"].size() > 0;
  pod.deleting = metadata["deletionTimestamp"].IsText();
  pod.has_preferences = HasPreferences(spec);

  ResourceReader reader(object);
  const PodResources resources = reader.Read();
  Demand& demand = pod.demand = DemandOf(resources);
  demand.priority = static_cast<std::int32_t>(
      std::clamp<std::int64_t>(spec["priority"].Integer().value_or(0), INT32_MIN, INT32_MAX));
  demand.numa_preferred = Switch(annotations, kNumaPolicy, "required", "preferred", demand.problem);
  demand.bind_memory = !Switch(annotations, kNumaMemory, "strict", "none", demand.problem);
  demand.disk_class = Trim(annotations[kDiskClass].Text());
  ReadClaims(object, pod);
  if (!reader.problem().empty()) demand.problem = reader.problem();
  if (demand.requests[kNuma] > 0 || demand.requests[kDisk] > 0) {
    ReadDeviceContainers(spec, resources, pod);
  }

  if (const Json proposal = annotations[kPlacementAnnotation]; proposal.IsText()) {
    const auto document = JsonDocument::Parse(proposal.String());
    if (document.ok()) pod.proposal = DecodePlacement(document->root());
  }
  return pod;
}

bool IsPodAnnotation(std::string_view key) {
  return key == kVolumes || key == kNumaPolicy || key == kNumaMemory || key == kDiskClass ||
         key == kPlacementAnnotation;
}

std::string EncodePlacement(const Placement& placement) {
  JsonWriter out;
  out.BeginObject().Key("numaNodes").Ints(placement.numa_nodes);
  out.Key("disks").Strings(placement.disks);
  if (!placement.volume_disks.empty()) out.Key("volumeDisks").Strings(placement.volume_disks);
  return out.EndObject().Take();
}

std::optional<Placement> DecodePlacement(Json object) {
  if (!object.IsObject()) return std::nullopt;
  for (const char* key : {"numaNodes", "disks", "volumeDisks"}) {
    const Json list = object[key];
    if ((!list.IsNull() && !list.IsArray()) || list.size() > kMaxPools) return std::nullopt;
  }
  Placement placement;
  for (const Json item : object["numaNodes"]) {
    const std::optional<std::int64_t> id = item.Integer();
    if (!id || *id < 0 || *id > INT32_MAX) return std::nullopt;
    placement.numa_nodes.push_back(static_cast<int>(*id));
  }
  for (const Json id : object["disks"]) placement.disks.push_back(id.String());
  for (const Json id : object["volumeDisks"]) placement.volume_disks.push_back(id.String());
  return placement;
}

}  // namespace berth::kube
