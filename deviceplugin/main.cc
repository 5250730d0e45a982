#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>

#include "deviceplugin/commands/calibrate.h"
#include "deviceplugin/commands/inspect.h"
#include "deviceplugin/commands/run.h"
#include "support/version.h"

namespace berth::plugin {
namespace {

int Print(const absl::StatusOr<std::string>& output) {
  if (output.ok()) {
    std::cout << *output;
    return 0;
  }
  std::cerr << "berth-deviceplugin: " << output.status().message() << "\n";
  return 2;
}

void AddHostFlags(CLI::App& app, std::string& node_name, HostPaths& host) {
  app.add_option("--node-name", node_name, "This node's name")->envname("NODE_NAME");
  app.add_option("--kubelet-dir", host.kubelet, "The kubelet's folder")->capture_default_str();
  app.add_option("--cgroup-dir", host.cgroups, "Where the node's cgroups are mounted")
      ->capture_default_str();
}

int Main(int argc, char** argv) {
  CLI::App app("Advertises, measures and pins this node's NUMA nodes and disks for Berth.",
               "berth-deviceplugin");
  app.set_version_flag("--version", std::string("berth-deviceplugin ") + Version());
  app.require_subcommand(0, 1);
  app.footer(
      "Examples:\n"
      "  berth-deviceplugin inspect                  what Berth sees on this machine\n"
      "  berth-deviceplugin calibrate /mnt/disks/a   what that disk sustains\n"
      "  berth-deviceplugin --config values.yaml --node-name worker-1 --kubeconfig admin.conf");
  RunOptions run;
  AddDaemonFlags(app, run.daemon);
  AddHostFlags(app, run.node_name, run.host);
  app.add_option("--device-plugin-dir", run.plugin_folder, "The kubelet's device plugin sockets")
      ->capture_default_str();
  app.add_option("--pod-uid", run.pod_uid,
                 "The UID of the plugin's own pod, whose CPU weight it raises")
      ->envname("POD_UID");
  app.add_option("--pod-namespace", run.pod_namespace, "The namespace of the plugin's own pod")
      ->envname("POD_NAMESPACE");
  app.add_option("--pod-name", run.pod_name, "Its name, by which kubectl berth finds the plugin")
      ->envname("POD_NAME");
  app.add_subcommand("run", "Run as the node's device plugin; the default")->fallthrough();

  InspectOptions inspect;
  CLI::App& inspect_app = *app.add_subcommand(
      "inspect", "Print the report that this node would publish; changes nothing");
  inspect_app.add_option("--config", inspect.config, "Configuration file, or the chart's values");
  inspect_app.add_option("--host-root", inspect.host.root,
                         "Read sys, proc and disks under this folder");
  inspect_app.add_option("--label", inspect.labels,
                         "KEY=VALUE: a label of the node, to choose its profile");
  inspect_app.add_option("-o,--output", inspect.output)
      ->check(CLI::IsMember({"text", "json", "yaml"}))
      ->capture_default_str();
  AddHostFlags(inspect_app, inspect.node_name, inspect.host);
  inspect_app.footer(
      "Example:\n  berth-deviceplugin inspect --config values.yaml --label pool=data -o json");

  CalibrateOptions calibrate;
  CLI::App& calibrate_app = *app.add_subcommand(
      "calibrate", "Measure a disk's bandwidth and IOPS; best done while it is idle");
  calibrate_app.add_option("path", calibrate.path, "A folder on the disk")->required();
  calibrate_app.add_option("--size", calibrate.size, "The most that the scratch file may take")
      ->capture_default_str();
  calibrate_app.add_option("--seconds", calibrate.seconds, "How long to measure, in all")
      ->check(CLI::Range(0.2, 3600.0))
      ->capture_default_str();
  calibrate_app.add_option("--host-path", calibrate.host_path,
                           "In a container: the folder of the host that is mounted at the path");
  calibrate_app.footer(
      "Example:\n  berth-deviceplugin calibrate /mnt/disks/a --size 4Gi --seconds 60");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (inspect_app) {
    if (inspect.config.empty()) inspect.config = run.daemon.config;
    return Print(Inspect(inspect));
  }
  if (calibrate_app) {
    return Print(Calibrate(calibrate, [](const std::string& text) { std::cerr << text; }));
  }
  return RunPlugin(run);
}

}  // namespace
}  // namespace berth::plugin

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws only for a mistake in the lines above.
int main(int argc, char** argv) { return berth::plugin::Main(argc, argv); }
