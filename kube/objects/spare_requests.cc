#include "kube/objects/spare_requests.h"

#include <fmt/core.h>

#include "core/units/floors.h"
#include "core/units/quantity.h"
#include "kube/objects/pod.h"

namespace berth::kube {
namespace {

// What a `resources` object says about one resource.
struct Stated {
  Amount request = 0;  // The limit, if it states no request.
  Amount limit = 0;
};

absl::StatusOr<Stated> StatedIn(Json resources, Resource resource) {
  const auto read = [&](const char* list, Amount otherwise) -> absl::StatusOr<Amount> {
    const Json quantity = resources[list][resource.name()];
    if (quantity.IsNull()) return otherwise;
    return Within(resource.name(), ParseQuantity(quantity.Text(), resource, Rounding::kUp));
  };
  Stated stated;
  BERTH_ASSIGN_OR_RETURN(stated.limit, read("limits", 0));
  BERTH_ASSIGN_OR_RETURN(stated.request, read("requests", stated.limit));
  return stated;
}

// Removes CPU or memory from the `resources` of the spec or the container at `pointer`.
absl::StatusOr<Stated> TakeOut(Json owner, const std::string& pointer, Resource resource,
                               JsonPatch& patch) {
  for (const char* list : {"limits", "requests"}) {
    if (!owner["resources"][list][resource.name()].IsNull())
      patch.Remove(fmt::format("{}/resources/{}/{}", pointer, list, resource.name()));
  }
  return StatedIn(owner["resources"], resource);
}

// `added` has an entry for each of `containers`, which are not empty.
absl::Status ConvertResource(Json spec, const std::vector<SpecContainer>& containers,
                             Resource resource, std::vector<Amounts>& added, PodChanges& changes) {
  const Resource spare = SpareOf(resource);
  BERTH_ASSIGN_OR_RETURN(const Stated whole, TakeOut(spec, "/spec", resource, changes.patch));
  bool limit_was_higher = whole.limit > whole.request;
  Amount lasting = 0;
  Amount of_first = 0;
  for (std::size_t at = 0; at < containers.size(); ++at) {
    const SpecContainer& container = containers[at];
    BERTH_ASSIGN_OR_RETURN(const Stated ordinary,
                           TakeOut(container.object, container.pointer, resource, changes.patch));
    BERTH_ASSIGN_OR_RETURN(const Stated given, StatedIn(container.object["resources"], spare));
    // A LimitRange puts its defaults back into a converted container, and the API server then calls
    // the webhook again.
    const Amount amount = given.request > 0 ? given.request : ordinary.request;
    if (amount != given.request) {
      added[at].Set(spare, amount);
      limit_was_higher |= ordinary.limit > amount;
    }
    if (container.lasts) lasting = SaturatingAdd(lasting, amount);
    if (at == 0) of_first = amount;
  }
  if (lasting == 0 && whole.request == 0) {
    return Invalid(fmt::format("a spare pod is capped at what it asks for, so give it a {} request",
                               resource.name()));
  }
  // A pod as a whole cannot ask for an extended resource, so its first container asks for the rest.
  if (const Amount rest = Excess(std::max(whole.request, FloorOf(spare)), lasting))
    added[0].Set(spare, SaturatingAdd(of_first, rest));
  if (limit_was_higher && resource == kMemory) {
    changes.warnings.emplace_back(
        "Berth caps a spare pod at its memory request, and not at its higher limit; request all "
        "that it needs");
  }
  return absl::OkStatus();
}

}  // namespace

bool HasSpareLabel(Json pod) { return pod["metadata"]["labels"][kSpareLabel].Text() == "true"; }

absl::Status ConvertToSpare(Json pod, PodChanges& changes) {
  if (!HasSpareLabel(pod)) return absl::OkStatus();
  const std::vector<SpecContainer> containers = SpecContainers(pod["spec"]);
  if (containers.empty()) return absl::OkStatus();
  std::vector<Amounts> added(containers.size());
  for (const Resource resource : {kCpu, kMemory}) {
    BERTH_RETURN_IF_ERROR(
        Within(kSpareLabel, ConvertResource(pod["spec"], containers, resource, added, changes)));
  }
  for (std::size_t at = 0; at < containers.size(); ++at) changes.Request(containers[at], added[at]);
  return absl::OkStatus();
}

}  // namespace berth::kube
