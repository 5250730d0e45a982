// What the extender and the device plugin share at start-up and shutdown: their common flags, the
// log, and the handling of signals.
#pragma once

#include <string>

namespace berth {

struct DaemonFlags {
  std::string config;
  std::string kubeconfig;
  std::string log_level = "info";
  std::string log_format = "text";
  std::string status_listen;  // Set it to the program's default before AddDaemonFlags().
};

// Declares the flags on `app`, which is a CLI::App. This is a template so that only the files with
// a main() have to include CLI11.
template <typename App>
void AddDaemonFlags(App& app, DaemonFlags& flags) {
  app.add_option("--config", flags.config, "Configuration file; without one, the defaults");
  app.add_option("--kubeconfig", flags.kubeconfig,
                 "How to reach the cluster; without one, the pod's service account");
  app.add_option("--log-level", flags.log_level, "debug, info, warn or error")
      ->capture_default_str();
  app.add_option("--log-format", flags.log_format, "text or json")->capture_default_str();
  app.add_option("--status-listen", flags.status_listen,
                 "[HOST]:PORT for /healthz, /readyz and /metrics")
      ->capture_default_str();
}

// Sets up the log, the signals and the allocator. Call it before any thread starts. If a flag is
// wrong, it logs the cause and returns false.
[[nodiscard]] bool StartDaemon(const DaemonFlags& flags);

// Blocks until the process receives SIGTERM or SIGINT.
void WaitForTermination();

}  // namespace berth
