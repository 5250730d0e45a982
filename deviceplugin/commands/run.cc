#include "deviceplugin/commands/run.h"

#include "deviceplugin/plugin.h"
#include "kube/config/config_file.h"
#include "kube/objects/pod_usage_json.h"
#include "support/log.h"
#include "support/status_server.h"
#include "support/version.h"

namespace berth::plugin {

int RunPlugin(const RunOptions& options) {
  if (!StartDaemon(options.daemon)) return 2;
  const auto fail = [](const absl::Status& status) {
    LogError("{}", Message(status));
    return 2;
  };
  if (options.node_name.empty()) return fail(Invalid("give --node-name, or set NODE_NAME"));
  const absl::StatusOr<Config> config = kube::LoadConfig(options.daemon.config);
  if (!config.ok()) return fail(config.status());
  const absl::StatusOr<Endpoint> status = ParseListenAddress(options.daemon.status_listen);
  if (!status.ok()) return fail(Within("--status-listen", status.status()));
  const auto api = kube::ConnectToCluster(options.daemon.kubeconfig);
  if (!api.ok()) return fail(api.status());

  LogInfo("berth-deviceplugin {} starts on node {}", Version(), options.node_name);
  Metrics metrics;
  const std::unique_ptr<PodResourcesApi> kubelet = DialPodResources(options.host);
  Plugin plugin({options.node_name,
                 options.host,
                 options.plugin_folder,
                 options.daemon.config,
                 options.pod_uid,
                 {options.pod_namespace, options.pod_name, status->port}},
                *config, **api, *kubelet, metrics);
  const auto server = StartStatusServer(
      options.daemon.status_listen, metrics,
      {.ready = [&] { return plugin.Ready(); }, .alive = [&] { return plugin.Alive(); }},
      {{std::string(kube::kUsageRoute),
        [&] { return kube::EncodeNodeUsage(*plugin.MeasureUsage()); }}});
  if (!server.ok()) return fail(server.status());
  WaitForTermination();
  if (const absl::Status drained = plugin.Drain(); !drained.ok()) {
    LogWarn("the kubelet may fail pods while the plugin is away: {}", Message(drained));
  }
  return 0;
}

}  // namespace berth::plugin
