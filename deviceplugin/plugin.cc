#include "deviceplugin/plugin.h"

#include "core/text.h"
#include "deviceplugin/report/gauges.h"
#include "deviceplugin/usage/pod_gauges.h"
#include "support/periodic.h"

namespace berth::plugin {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kFirstSweep(500);
constexpr milliseconds kSweepEvery(5000);
constexpr milliseconds kLongestGivingBack(4000);

std::string StatePath(const HostPaths& host, std::string_view name) {
  return host.At(fmt::format("{}/{}", kStateFolder, name));
}

Recorder MakeRecorder(const std::string& node, kube::EventRecorder& events, Metrics& metrics) {
  return {node, [&events](kube::Event event) { events.Record(std::move(event)); },
          metrics.AddCounter("berth_admissions_total",
                             "Pods given a NUMA node or disks, by how they were placed.",
                             {"outcome", {"followed", "placed", "overbooked", "unidentified"}}),
          metrics.AddCounter("berth_drift_repairs_total", "Cgroup settings that were put back.",
                             {"kind", {"pin", "disk_limit", "spare_caps"}}),
          metrics.AddCounter("berth_report_writes_total", "Attempts to write the NodeBerth.",
                             {"outcome", {"written", "failed"}})};
}

// Returns an error that names the pods with slots that the kubelet has yet to admit.
absl::Status CheckAllAdmitted(const PodSource& source) {
  BERTH_ASSIGN_OR_RETURN(const std::vector<PodPtr> pods, source.List(std::chrono::seconds(2)));
  std::vector<std::string> waiting;
  for (const PodPtr& pod : pods) {
    if (AwaitsSlots(*pod)) waiting.push_back(pod->Key());
  }
  if (waiting.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError("the kubelet has not admitted " + Join(waiting, ", "));
}

// When Berth is uninstalled, the plugin loses its right to list pods.
bool MeansUninstalled(const absl::Status& status) {
  return absl::IsPermissionDenied(status) || absl::IsUnauthenticated(status);
}

absl::Status AwaitAdmissions(const PodSource& source, Clock::time_point deadline) {
  while (true) {
    absl::Status status = CheckAllAdmitted(source);
    if (status.ok() || MeansUninstalled(status) || Clock::now() >= deadline) return status;
    std::this_thread::sleep_for(milliseconds(250));
  }
}

}  // namespace

Plugin::Plugin(Options options, Config config, kube::Api& api, PodResourcesApi& kubelet,
               Metrics& metrics)
    : options_(std::move(options)),
      state_(StatePath(options_.host, "assignments.json")),
      events_(api, "berth-deviceplugin", options_.node_name),
      recorder_(MakeRecorder(options_.node_name, events_, metrics)),
      source_(api, options_.node_name),
      enforcer_(recorder_, StatePath(options_.host, "exclusive-cpus")),
      placer_(state_, source_, recorder_),
      preparer_(state_, enforcer_),
      allocator_(state_, kubelet, source_, placer_, preparer_, recorder_),
      scratch_(state_, kubelet, source_),
      publish_loop_(api, StatePath(options_.host, "capacities"), state_.assignments(), recorder_),
      registrar_(options_.plugin_folder, allocator_,
                 metrics.AddHistogram(
                     "berth_plugin_call_seconds", "Time taken to answer the kubelet.",
                     {"call", {"GetPreferredAllocation", "Allocate", "PreStartContainer"}}),
                 CpuWeight(options_.host, options_.pod_uid), [this] { state_.MarkRegistered(); }),
      watch_(api, options_.node_name, state_, config.LocalStorageClasses()),
      reconcile_loop_({options_.host, std::move(config), options_.config_file, options_.stall_limit,
                       [this] { return watch_.listed(); },
                       [this](Reconciler::Result turn, const Config& current) {
                         PassOn(std::move(turn), current);
                       }},
                      state_, kubelet, placer_, enforcer_, recorder_),
      sweeper_([this](const std::stop_token& stop) {
        for (milliseconds pause = kFirstSweep; SleepFor(pause, stop); pause = kSweepEvery) {
          scratch_.Sweep(Clock::now());
          volume_meter_.Step(Clock::now());
          if (const auto survey = state_.survey()) usage_.FollowBusyPods(*survey, Clock::now());
        }
      }) {
  metrics.AddGauges([this] {
    const Snapshot snapshot = state_.Get();
    if (!snapshot.survey) return std::vector<Gauge>();
    return NodeGauges(options_.node_name, AccountFor(snapshot, snapshot.LivePods()).node);
  });
  metrics.AddGauges([this] { return PodGauges(options_.node_name, *MeasureUsage()); });
}

void Plugin::PassOn(Reconciler::Result turn, const Config& config) {
  registrar_.Advertise(turn.slots);
  watch_.SetLocalClasses(config.LocalStorageClasses());
  if (!turn.report_complete) return;
  turn.report.plugin = options_.own_pod;
  publish_loop_.Submit({std::move(turn.snapshot), std::move(turn.report), config.heartbeat});
}

absl::Status Plugin::Ready() const {
  // In this order: nothing is advertised before the first turn, and then Connected() is OK.
  absl::Status published = publish_loop_.Published();
  BERTH_RETURN_IF_ERROR(registrar_.Connected());
  return published;
}

void Plugin::GiveBackExclusiveCpus() {
  state_.MarkUninstalled();
  const Clock::time_point deadline = Clock::now() + kLongestGivingBack;
  while (enforcer_.fence().raised() && Clock::now() < deadline)
    std::this_thread::sleep_for(milliseconds(20));
}

absl::Status Plugin::Drain() {
  state_.MarkStopping();
  const std::shared_ptr<const MachineSurvey> survey = state_.survey();
  if (!survey || survey->report.mode == Mode::kObserve) return absl::OkStatus();
  // Even if the extender cannot be told, the pods that are bound already are worth waiting for.
  const bool announced = publish_loop_.AwaitStoppingPublished(options_.publish_timeout);
  if (announced) std::this_thread::sleep_for(options_.binds_in_flight);
  const absl::Status admitted = AwaitAdmissions(source_, Clock::now() + options_.admission_timeout);
  if (MeansUninstalled(admitted)) GiveBackExclusiveCpus();
  BERTH_RETURN_IF_ERROR(admitted);
  if (announced) return absl::OkStatus();
  return absl::UnavailableError("the report could not be written, so pods may still be bound");
}

}  // namespace berth::plugin
