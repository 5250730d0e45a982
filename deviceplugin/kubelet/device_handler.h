// The kubelet's three calls about a container, without gRPC. This folder serves them, and
// allocation/ answers them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/status.h"
#include "deviceplugin/state/slots.h"

namespace berth::plugin {

// What one container gets for one resource.
struct ContainerGrant {
  struct Mount {
    std::string container_path;
    std::string host_path;
    bool read_only = false;
  };
  std::map<std::string, std::string> variables;
  std::vector<Mount> mounts;
};

// None of the calls names the pod. `kind` says whether a call is about berth.dev/numa or
// berth.dev/disk. An implementation must be thread-safe.
class DeviceHandler {
 public:
  virtual ~DeviceHandler() = default;

  // These two cannot fail, because the kubelet would fail the pod for good. They must not wait for
  // long either, because the kubelet handles no other pod meanwhile.
  virtual std::vector<std::string> PreferSlots(Scope kind, const SlotRequest& request) = 0;
  virtual ContainerGrant Allocate(Scope kind, const SlotIds& ids) = 0;

  // Called before each start of a container. Waiting here holds up only this pod. After an error
  // the container does not start, and the kubelet tries again later.
  virtual absl::Status PreStart(Scope kind, const SlotIds& ids) = 0;
};

}  // namespace berth::plugin
