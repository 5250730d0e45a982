// Keeps both of Berth's device resources registered with the kubelet.
#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <thread>

#include "deviceplugin/kubelet/cpu_weight.h"
#include "deviceplugin/kubelet/device_server.h"
#include "deviceplugin/state/fault_log.h"
#include "support/files.h"

namespace berth::plugin {

// A kubelet that starts deletes the plugins' sockets, and a moment later admits its pods again. It
// fails a running pod that has a finished container with slots, unless the plugin has registered
// by then. So registering again does as little as it can:
//
// - The gRPC servers never restart. They listen in a subfolder, which the kubelet leaves alone, and
//   the sockets that it deletes are only hard links to theirs.
// - inotify reports the kubelet's new socket, so nothing waits for a timer.
// - The plugin has enough CPU weight to run beside busy pods. See CpuWeight.
//
// Each registration uses a new name for the link, such as berth-numa-1f0c93ab.sock. From 1.37 the
// kubelet refuses a name that it believes to be connected still, and can go on believing that.
//
// The work happens on a thread of its own, from the first Advertise() on. Thread-safe.
class Registrar {
 public:
  // `folder` is the kubelet's device-plugins folder. `registered` is called after every check
  // that finds the kubelet following all the device lists.
  Registrar(std::string folder, DeviceHandler& handler, const Histogram& calls,
            CpuWeight cpu_weight, std::function<void()> registered);
  ~Registrar();

  // Sets the devices of each kind. A kind that has never had a list is not registered at all.
  void Advertise(const ByPoolKind<SharedSlots>& slots);

  // OK while the kubelet follows every advertised list.
  absl::Status Connected() const;

 private:
  // When the kubelet made its socket. That tells one kubelet process from the next.
  using KubeletStart = std::filesystem::file_time_type;
  struct Registration {
    KubeletStart kubelet;
    std::chrono::steady_clock::time_point at;
  };
  struct SocketName {
    std::string text;
    std::chrono::steady_clock::time_point chosen;
    bool used = false;  // It has been sent to a kubelet.
  };

  void Run(const std::stop_token& stop);
  // Does whatever is due. Returns an error unless the kubelet follows every list.
  absl::Status Step();
  KubeletStart CurrentKubelet() const;
  bool IsDue(Scope kind, KubeletStart kubelet) const;
  void RenameIfUsed(Scope kind);
  void UnlinkLeftovers(Scope kind) const;
  absl::Status LinkSocket(Scope kind);
  absl::Status Register(Scope kind);
  bool advertised(Scope kind) const;

  const std::string folder_;
  const std::function<void()> registered_;
  const Descriptor wake_;  // An eventfd that interrupts the thread's wait.
  ByPoolKind<std::unique_ptr<DeviceServer>> servers_;

  mutable std::mutex mutex_;  // Guards `advertised_`, and the start of the thread.
  ByPoolKind<bool> advertised_;

  // Only the thread uses these.
  CpuWeight cpu_weight_;
  FaultLog log_;
  ByPoolKind<SocketName> names_;
  ByPoolKind<std::string> linked_;  // The path of the link that this process made last.
  ByPoolKind<std::optional<Registration>> registrations_;
  std::optional<Registration> kubelet_seen_;  // The latest kubelet, and when it was first seen.

  std::jthread thread_;
};

}  // namespace berth::plugin
