#pragma once

#include <string>

#include "deviceplugin/host/paths.h"
#include "support/daemon.h"

namespace berth::plugin {

struct RunOptions {
  DaemonFlags daemon{.status_listen = "0.0.0.0:9472"};
  std::string node_name;
  HostPaths host;
  std::string plugin_folder = "/var/lib/kubelet/device-plugins";
};

// The daemon. Returns its exit code once it is told to stop.
int RunPlugin(const RunOptions& options);

}  // namespace berth::plugin
