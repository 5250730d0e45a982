// What the plugin asks the kubelet, through its PodResources socket.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "deviceplugin/report/describe.h"
#include "deviceplugin/slots.h"

namespace berth::plugin {

// The kubelet gives no UID, and leaves plain init containers out.
struct ListedPod {
  struct Container {
    std::string name;
    SlotIds numa_slots;
    SlotIds disk_slots;
    const SlotIds& slots(Resource kind) const { return kind == kNuma ? numa_slots : disk_slots; }
  };
  std::string ns;
  std::string name;
  std::vector<Container> containers;

  std::string Key() const { return ns + "/" + name; }
  SlotIds Slots(Resource kind) const {
    SlotIds all;
    for (const Container& each : containers)
      all.insert(each.slots(kind).begin(), each.slots(kind).end());
    return all;
  }
};

// Thread-safe. Each call is one attempt of at most a second. All clients on the node share 100
// calls a second, and one over that is ResourceExhausted.
class Kubelet {
 public:
  virtual ~Kubelet() = default;
  virtual absl::StatusOr<std::vector<ListedPod>> ListPods() = 0;
  virtual absl::StatusOr<StaticManagers> Managers() = 0;
};

// Connects on first use, and again after the kubelet has restarted.
std::unique_ptr<Kubelet> DialKubelet(const HostPaths& host);

}  // namespace berth::plugin
