#include "kube/objects/pod_warnings.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "kube/objects/node_object.h"

namespace berth::kube {
namespace {

constexpr std::string_view kBerthDomain = "berth.dev/";
constexpr std::size_t kMostAnnotationWarnings = 3;

// Where something called `key` belongs, if it is Berth's but is no annotation of pods.
std::string_view ProperPlace(std::string_view key) {
  if (key == kExclusiveCores.name()) return "what berth.dev/cpu-policy: exclusive asks for";
  if (std::ranges::count(kWellKnownNames, key) != 0) {
    return "a resource, and belongs under a container's resources.limits";
  }
  if (key == kManagedLabel) return "a label of pods and namespaces";
  if (key == kSpareLabel) return "a label of pods";
  if (key == kCordonAnnotation) return "an annotation of Nodes";
  return key == kStartupTaint ? "a taint of Nodes" : "";
}

// The name in Berth's domain that is fewest edits away from `key`; empty if none is close.
std::string_view NearestKnownName(std::string_view key) {
  constexpr std::size_t kLongestName = 63;
  const std::string_view name = key.substr(kBerthDomain.size(), kLongestName);
  std::string_view nearest;
  std::size_t least = std::max<std::size_t>(name.size() / 3, 1) + 1;
  const auto consider = [&](std::string_view known) {
    if (!known.starts_with(kBerthDomain)) return;
    const std::size_t distance = EditDistance(name, known.substr(kBerthDomain.size()));
    if (distance >= least) return;
    least = distance;
    nearest = known;
  };
  for (const std::string_view known : kPodAnnotations) consider(known);
  for (const std::string_view known : kWellKnownNames) consider(known);
  consider(kCordonAnnotation);
  consider(kManagedLabel);
  consider(kSpareLabel);
  return nearest;
}

std::string AnnotationHint(std::string_view key) {
  if (const std::string_view place = ProperPlace(key); !place.empty()) {
    return fmt::format("it is {}", place);
  }
  const std::string_view nearest = NearestKnownName(key);
  if (nearest.empty()) {
    std::vector<std::string_view> names;
    for (const std::string_view known : kPodAnnotations)
      names.push_back(known.substr(kBerthDomain.size()));
    return fmt::format("after {}, a pod can have {}", kBerthDomain, Join(names, ", "));
  }
  const std::string_view place = ProperPlace(nearest);
  if (place.empty()) return fmt::format("did you mean {}?", nearest);
  return fmt::format("did you mean {}? That is {}", nearest, place);
}

void WarnOfAnnotations(Json annotations, std::vector<Pod::Warning>& warnings) {
  std::size_t unknown = 0;
  annotations.ForEachMember([&](std::string_view key, Json) {
    if (!key.starts_with(kBerthDomain) || std::ranges::count(kPodAnnotations, key) != 0 ||
        key == kWakeAnnotation || ++unknown > kMostAnnotationWarnings) {
      return;
    }
    warnings.push_back({"UnknownAnnotation", fmt::format("Berth ignores the annotation {}; {}",
                                                         Quoted(key), AnnotationHint(key))});
  });
  if (unknown > kMostAnnotationWarnings) {
    warnings.back().message +=
        fmt::format(" ({} more unknown annotation(s) follow)", unknown - kMostAnnotationWarnings);
  }
}

// The name of a slot resource that `container` asks for; empty if it asks for none.
std::string_view SlotResourceOf(const Container& container) {
  for (const Scope kind : kPoolKinds) {
    if (container.requests[SlotResource(kind)] > 0) return SlotResource(kind).name();
  }
  return {};
}

// A restarted kubelet admits every pod again, and waves a container through only if it is running.
// For a container that has finished, it wants the plugin's devices to be registered already.
void WarnOfFinishedContainers(Json spec, const PodResources& resources,
                              std::vector<Pod::Warning>& warnings) {
  constexpr std::string_view kRisk =
      "If the kubelet restarts after that container has finished, it fails the running pod unless "
      "Berth's plugin registers first";
  for (const Container& container : resources.containers) {
    if (container.kind != Container::Kind::kInit || SlotResourceOf(container).empty()) continue;
    warnings.push_back(
        {"InitContainerHoldsSlots",
         fmt::format("Init container {} asks for {}. {}. Ask for it only in app containers and "
                     "sidecars (restartPolicy: Always)",
                     Quoted(container.name), SlotResourceOf(container), kRisk)});
    break;
  }

  // When its only app container finishes, the pod has ended and has nothing to lose.
  const Json apps = spec["containers"];
  if (resources.containers.size() < 2 || !apps.IsArray() || apps.size() < 2) return;
  auto next = resources.containers.end() - static_cast<std::ptrdiff_t>(apps.size());
  for (const Json app : apps) {
    const Container& container = *next++;
    if (SlotResourceOf(container).empty()) continue;
    const std::string_view policy =
        (app["restartPolicy"].IsText() ? app : spec)["restartPolicy"].Text();
    if (policy != "Never" && policy != "OnFailure") continue;
    warnings.push_back(
        {"ContainerMayFinishHoldingSlots",
         fmt::format("Container {} asks for {}, and with restartPolicy {} it may finish before the "
                     "pod's other containers. {}. Make the others sidecars (init containers with "
                     "restartPolicy: Always)",
                     Quoted(container.name), SlotResourceOf(container), policy, kRisk)});
    return;
  }
}

// The webhook takes every mount off the volumes that it replaces.
void WarnOfUnreplacedVolumes(Json object, std::vector<Pod::Warning>& warnings) {
  const std::vector<std::string_view> listed =
      Split(object["metadata"]["annotations"][kScratchVolumesAnnotation].Text(), ",");
  if (listed.empty()) return;
  const std::set<std::string_view> names(listed.begin(), listed.end());
  for (const char* list : {"initContainers", "containers"}) {
    for (const Json container : object["spec"][list]) {
      for (const Json mount : container["volumeMounts"]) {
        if (!names.contains(mount["name"].Text())) continue;
        warnings.push_back(
            {"ScratchVolumeNotReplaced",
             fmt::format(
                 "Volume {} of {} is not on a scratch disk, because Berth's webhook has not "
                 "handled the pod. Label the pod or its namespace {}=true, check that the "
                 "webhook runs, and create the pod again",
                 Quoted(mount["name"].Text()), kScratchVolumesAnnotation, kManagedLabel)});
        return;
      }
    }
  }
}

void WarnOfUnconvertedRequests(Json object, const PodResources& resources,
                               std::vector<Pod::Warning>& warnings) {
  const Json label = object["metadata"]["labels"][kSpareLabel];
  if (label.IsNull() || label.Text() == "false" || DemandOf(resources).spare) return;
  warnings.push_back(
      {"SpareNotConverted",
       label.Text() != "true"
           ? fmt::format("The label {} is {}, so this is an ordinary pod; write \"true\"",
                         kSpareLabel, Quoted(label.Text()))
           : fmt::format("The pod has the label {}, but is an ordinary pod. Set spare.enabled in a "
                         "profile, check that Berth's webhook runs, and create the pod again",
                         kSpareLabel)});
}

}  // namespace

std::vector<Pod::Warning> FindPodWarnings(Json object, const PodResources& resources) {
  std::vector<Pod::Warning> warnings;
  WarnOfAnnotations(object["metadata"]["annotations"], warnings);
  WarnOfFinishedContainers(object["spec"], resources, warnings);
  WarnOfUnreplacedVolumes(object, warnings);
  WarnOfUnconvertedRequests(object, resources, warnings);
  return warnings;
}

}  // namespace berth::kube
