// The gRPC server of the device plugin API, for one resource.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "deviceplugin/kubelet/device_handler.h"
#include "support/metrics.h"

namespace berth::plugin {

// Streams the device list to the kubelet, and passes the kubelet's calls to a DeviceHandler. It
// does not register itself; Registrar does that. Thread-safe.
class DeviceServer {
 public:
  // The state of the kubelet's ListAndWatch call.
  enum class Stream { kAwaited, kOpen, kClosed };

  // `calls` times the kubelet's calls, by their names. `stream_changed` is called, on one of gRPC's
  // threads, when the kubelet has been sent the device list and when it has hung up.
  DeviceServer(Scope kind, DeviceHandler& handler, Histogram calls,
               std::function<void()> stream_changed);
  ~DeviceServer();

  // Starts to serve on a Unix socket. An earlier socket is closed first, which ends its stream.
  // Only one thread may call these two.
  absl::Status Listen(const std::string& socket);
  bool listening() const;

  void SetDevices(SharedSlots slots);

  // Ends any stream of an earlier registration, and returns to Stream::kAwaited.
  void AwaitStream();
  Stream stream() const;

 private:
  class Service;
  std::unique_ptr<Service> service_;
};

}  // namespace berth::plugin
