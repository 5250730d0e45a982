// `berth-deviceplugin run`: the daemon that the DaemonSet starts on each node.
#pragma once

#include <string>

#include "deviceplugin/host/paths.h"
#include "support/daemon.h"

namespace berth::plugin {

struct RunOptions {
  DaemonFlags daemon{.status_listen = ":9472"};
  std::string node_name;
  std::string pod_uid;
  std::string pod_namespace;
  std::string pod_name;
  HostPaths host;
  std::string plugin_folder = "/var/lib/kubelet/device-plugins";
};

// Runs until SIGTERM or SIGINT, and returns the exit code.
int RunPlugin(const RunOptions& options);

}  // namespace berth::plugin
