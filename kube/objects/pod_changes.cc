#include "kube/objects/pod_changes.h"

#include <fmt/core.h>

#include "core/units/quantity.h"

namespace berth::kube {

std::vector<SpecContainer> SpecContainers(Json spec) {
  std::vector<SpecContainer> containers;
  for (const std::string_view list : {"containers", "initContainers"}) {
    int position = 0;
    for (const Json object : spec[list]) {
      containers.push_back({object, fmt::format("/spec/{}/{}", list, position++),
                            list == "containers" || object["restartPolicy"].Text() == "Always"});
    }
  }
  return containers;
}

void PodChanges::Request(const SpecContainer& container, const Amounts& amounts) {
  if (amounts.empty()) return;
  const Json resources = container.object["resources"];
  const std::string pointer = container.pointer + "/resources";
  patch.EnsureObject(container.pointer, "resources", resources);
  for (const char* list : {"limits", "requests"}) {
    patch.EnsureObject(pointer, list, resources[list]);
    for (const auto& [resource, amount] : amounts)
      patch.SetText(pointer + "/" + list, resource.name(), FormatQuantity(amount, resource));
  }
}

}  // namespace berth::kube
