#include <unistd.h>

#include <CLI/CLI.hpp>
#include <climits>

#include "extender/extender.h"
#include "extender/webhook/webhook.h"
#include "kube/config/config_file.h"
#include "support/daemon.h"
#include "support/log.h"
#include "support/status_server.h"
#include "support/version.h"

namespace berth::extender {
namespace {

constexpr int kBadUsage = 2;

constexpr const char* kExamples = R"(Examples:
  Beside a scheduler in the same pod, as the chart runs it:
    berth-extender --config /etc/berth/config.yaml
  For a scheduler on another machine:
    berth-extender --kubeconfig berth.kubeconfig --listen :8888 \
      --tls-cert tls.crt --tls-key tls.key --tls-client-ca scheduler-ca.crt)";

struct Flags {
  DaemonFlags daemon{.status_listen = ":9471"};
  std::string listen = "127.0.0.1:8888";
  TlsFiles tls;
  std::string leader_lease;
  webhook::WebhookOptions webhook;
  bool scheduler_tries_all_nodes = false;
  std::pair<int, int> scheduler_backoff;  // In seconds. Both are 0 if the flag is not given.
};

// Two replicas on one host cannot listen on the same address, and a restart changes neither part.
std::string ReplicaIdentity(const Flags& flags) {
  char host[HOST_NAME_MAX + 1] = {};
  gethostname(host, HOST_NAME_MAX);
  return fmt::format("{}_{}", host, flags.listen);
}

absl::Status Run(const Flags& flags) {
  BERTH_ASSIGN_OR_RETURN(const Config config, kube::LoadConfig(flags.daemon.config));
  BERTH_ASSIGN_OR_RETURN(const HttpOptions options, VerbServerOptions(flags.listen, flags.tls));
  std::optional<LeaseOptions> lease;
  if (!flags.leader_lease.empty()) {
    BERTH_ASSIGN_OR_RETURN(lease, ParseLeaseOptions(flags.leader_lease, ReplicaIdentity(flags)));
  }
  BERTH_ASSIGN_OR_RETURN(const auto api, kube::ConnectToCluster(flags.daemon.kubeconfig));

  SchedulerSettings scheduler{flags.scheduler_tries_all_nodes};
  if (const auto [first, longest] = flags.scheduler_backoff; first != 0)
    scheduler.backoff = {std::chrono::seconds(first), std::chrono::seconds(longest)};
  Extender extender(*api, config, {}, lease, scheduler);
  BERTH_ASSIGN_OR_RETURN(const auto verbs, HttpServer::Start(options, [&](const auto& request) {
                           return extender.Handle(request);
                         }));
  std::unique_ptr<webhook::Webhook> hook;
  if (!flags.webhook.listen.empty()) {
    webhook::WebhookOptions hook_options = flags.webhook;
    hook_options.review.lends = config.policy.lends;
    BERTH_ASSIGN_OR_RETURN(hook, webhook::Webhook::Start(*api, hook_options, extender.metrics()));
  }
  BERTH_ASSIGN_OR_RETURN(
      const auto status,
      StartStatusServer(flags.daemon.status_listen, extender.metrics(), extender.probes()));
  LogInfo("berth-extender {}: verbs on port {}, status on port {}, strategy {}, shortlist {}",
          Version(), verbs->port(), status->port(),
          config.policy.strategy == Strategy::kPack ? "pack" : "spread",
          config.policy.shortlist ? std::to_string(*config.policy.shortlist) : "not set");
  WaitForTermination();
  return absl::OkStatus();
}

}  // namespace
}  // namespace berth::extender

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws only for a flag declared twice.
int main(int argc, char** argv) {
  berth::extender::Flags flags;
  CLI::App app("Berth's scheduler extender: places pods by NUMA node, disk and outside load.",
               "berth-extender");
  app.set_version_flag("--version", std::string("berth-extender ") + berth::Version());
  app.footer(berth::extender::kExamples);
  berth::AddDaemonFlags(app, flags.daemon);
  app.add_option("--listen", flags.listen, "HOST:PORT for the verbs; loopback, unless mutual TLS")
      ->capture_default_str();
  app.add_option("--tls-cert", flags.tls.certificate, "PEM certificate for the verbs' port");
  app.add_option("--tls-key", flags.tls.key, "Its private key");
  app.add_option("--tls-client-ca", flags.tls.client_ca,
                 "PEM authority of the scheduler's client certificate");
  app.add_option("--leader-lease", flags.leader_lease,
                 "NAMESPACE/NAME of the Lease that elects one replica to evict, wake the scheduler "
                 "and remove taints; without it, this replica always does so");
  app.add_flag("--scheduler-tries-all-nodes", flags.scheduler_tries_all_nodes,
               "The scheduler's percentageOfNodesToScore is 100, so no pod needs to be sent to a "
               "node outside its sample");
  app.add_option("--scheduler-backoff", flags.scheduler_backoff,
                 "The scheduler's podInitialBackoffSeconds and podMaxBackoffSeconds, such as 1,60. "
                 "The extender then keeps refused pods from delaying new ones. Only for Kubernetes "
                 "1.34 or later")
      ->delimiter(',')
      ->check(CLI::Range(1, 3600));
  app.add_option("--webhook-listen", flags.webhook.listen,
                 "HOST:PORT for the mutating webhook; without it, there is none")
      ->needs(app.add_option("--webhook-configuration", flags.webhook.configuration,
                             "The MutatingWebhookConfiguration that is to trust its certificate"))
      ->needs(
          app.add_option("--webhook-host", flags.webhook.host,
                         "The DNS name of its Service, such as berth-webhook.berth-system.svc"));
  app.add_option("--webhook-scheduler", flags.webhook.review.scheduler,
                 "The schedulerName that it gives to pods; without it, they keep theirs");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : berth::extender::kBadUsage;
  }

  if (!berth::StartDaemon(flags.daemon)) return berth::extender::kBadUsage;
  const absl::Status status = berth::extender::Run(flags);
  if (status.ok()) return 0;
  berth::LogError("{}", berth::Message(status));
  return berth::extender::kBadUsage;
}
