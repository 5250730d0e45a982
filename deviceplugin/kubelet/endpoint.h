// One resource's device plugin: its socket, its device list, and its registration.
#pragma once

#include <memory>
#include <string>

#include "deviceplugin/admission/admission.h"

namespace berth::plugin {

// Thread-safe. Serves and registers from the first Advertise() on, and does both again whenever the
// kubelet restarts or hangs up.
class DeviceEndpoint {
 public:
  // `kind` is kNuma or kDisk. `calls` times the kubelet's calls, by their names.
  DeviceEndpoint(Resource kind, const std::string& plugin_folder, Admission& admission,
                 Histogram calls);
  ~DeviceEndpoint();

  void Advertise(SlotIds slots);
  // OK while the kubelet follows the device list, or nothing has been advertised.
  absl::Status Connected() const;

 private:
  class Service;
  std::unique_ptr<Service> service_;
};

}  // namespace berth::plugin
