// Stand-ins for the kubelet, for faults that the real one does not produce on demand.
#pragma once

#include <memory>
#include <mutex>

#include "deviceplugin/kubelet/device_handler.h"
#include "deviceplugin/kubelet/pod_resources.h"

namespace berth::plugin {

// Hold `mutex` to change the members while another thread may be calling.
class FakePodResources : public PodResourcesApi {
 public:
  absl::StatusOr<std::vector<ListedPod>> ListPods() override {
    if (on_list) on_list();
    const std::lock_guard lock(mutex);
    if (refusals == 0) return pods;
    --refusals;
    return absl::ResourceExhaustedError("rate limit");
  }
  absl::StatusOr<KubeletResources> Allocatable(bool) override {
    const std::lock_guard lock(mutex);
    return allocatable;
  }

  std::mutex mutex;
  std::vector<ListedPod> pods;
  std::function<void()> on_list;
  int refusals = 0;  // How many lists fail. If negative, all do.
  absl::StatusOr<KubeletResources> allocatable = KubeletResources{};
};

// The kubelet's side of the device plugin API, over real sockets. As the kubelet does, it deletes
// the sockets in its folder when it starts, and follows the device list of each plugin that
// registers. Thread-safe.
class FakeDeviceManager {
 public:
  explicit FakeDeviceManager(const std::string& folder);
  ~FakeDeviceManager();

  // Empty until the plugin has registered and sent its list.
  SlotIds Devices(Scope kind);
  // Calls GetPreferredAllocation for one of the devices that are not `taken`, then Allocate.
  std::pair<SlotIds, ContainerGrant> Allocate(Scope kind, const SlotIds& taken);
  absl::Status PreStart(Scope kind, const SlotIds& ids);

 private:
  class Service;
  std::unique_ptr<Service> service_;
};

}  // namespace berth::plugin
