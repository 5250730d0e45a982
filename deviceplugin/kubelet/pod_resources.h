// The kubelet's PodResources API, which says which pods hold which devices.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "core/status.h"
#include "deviceplugin/host/paths.h"
#include "deviceplugin/state/kubelet_resources.h"
#include "deviceplugin/state/slots.h"

namespace berth::plugin {

// A pod as the kubelet lists it. The list has no UIDs, and leaves out plain init containers.
struct ListedPod {
  struct Container {
    std::string name;
    ByPoolKind<SlotIds> slots;
  };
  std::string ns;
  std::string name;
  std::vector<Container> containers;
  KubeletResources held;  // By all its containers together.

  std::string Key() const { return ns + "/" + name; }
  // The slots of all its containers together.
  SlotIds Slots(Scope kind) const {
    SlotIds all;
    for (const Container& each : containers) {
      all.insert(each.slots[kind].begin(), each.slots[kind].end());
    }
    return all;
  }
};

// Returns null unless exactly one pod is listed under this name. A pod that was deleted by force
// stays listed while it stops, under its successor's name.
inline const ListedPod* FindListedOnce(const std::vector<ListedPod>& listing, std::string_view ns,
                                       std::string_view name) {
  const auto is_it = [&](const ListedPod& pod) { return pod.name == name && pod.ns == ns; };
  return std::ranges::count_if(listing, is_it) == 1 ? &*std::ranges::find_if(listing, is_it)
                                                    : nullptr;
}

// Each call is one attempt, and takes at most a second. All clients on a node share 100 calls a
// second; a call over that limit fails with ResourceExhausted. Thread-safe.
class PodResourcesApi {
 public:
  virtual ~PodResourcesApi() = default;
  virtual absl::StatusOr<std::vector<ListedPod>> ListPods() = 0;
  // The answer may be up to a minute old, unless `afresh` is set.
  virtual absl::StatusOr<KubeletResources> Allocatable(bool afresh) = 0;
};

// Returns a client that connects on first use, and again after the kubelet has restarted.
std::unique_ptr<PodResourcesApi> DialPodResources(const HostPaths& host);

}  // namespace berth::plugin
