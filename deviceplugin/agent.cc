#include "deviceplugin/agent.h"

#include <fmt/core.h>

#include "deviceplugin/report/gauges.h"
#include "deviceplugin/report/publisher.h"
#include "deviceplugin/scratch/janitor.h"
#include "kube/config/config_file.h"
#include "support/files.h"
#include "support/log.h"
#include "support/periodic.h"

namespace berth::plugin {
namespace {

using std::chrono::milliseconds;

constexpr std::string_view kAssignmentsFile = "assignments.json";
constexpr milliseconds kFirstInterval(500);  // So that the first report is not held up.
constexpr milliseconds kWatchStartingEvery(25);
constexpr milliseconds kLeastBetweenTurns(50);
constexpr milliseconds kLeastBetweenReports(500);
constexpr milliseconds kSweepEvery(5000);

// A fault that lasts is logged once.
void LogIfNew(const absl::Status& status, std::string& last) {
  if (std::exchange(last, Message(status)) != Message(status) && !status.ok()) {
    LogWarn("{}", Message(status));
  }
}

}  // namespace

Agent::Agent(Options options, Config config, kube::Api& api, Kubelet& kubelet, Metrics& metrics)
    : options_(std::move(options)),
      api_(api),
      kubelet_(kubelet),
      events_(api, "berth-deviceplugin", options_.node_name),
      observers_{
          options_.node_name, [this](kube::Event event) { events_.Record(std::move(event)); },
          metrics.AddCounter("berth_admissions_total", "Pods given slots, by how they were placed.",
                             {"outcome", {"followed", "placed", "overbooked", "unidentified"}}),
          metrics.AddCounter("berth_drift_repairs_total", "Cgroup settings that were put back.",
                             {"kind", {"pin", "disk_limit"}}),
          metrics.AddCounter("berth_report_writes_total", "Attempts to write the NodeBerth.",
                             {"outcome", {"written", "failed"}})},
      source_(api, options_.node_name),
      enforcer_(observers_),
      admission_(state_, kubelet, source_, enforcer_, observers_),
      calls_(metrics.AddHistogram(
          "berth_plugin_call_seconds", "Time taken to answer the kubelet.",
          {"call", {"GetPreferredAllocation", "Allocate", "PreStartContainer"}})),
      numa_(kNuma, options_.plugin_folder, admission_, calls_),
      disk_(kDisk, options_.plugin_folder, admission_, calls_),
      config_(std::move(config)) {
  if (const auto text = ReadFile(StateFile(kAssignmentsFile)); text.ok()) {
    const absl::StatusOr<Assignments> saved = DecodeAssignments(*text);
    if (saved.ok()) {
      state_.With([&](Snapshot& now) { now.assignments = *saved; });
    } else {
      LogWarn("rebuilding {} from the kubelet: {}", kAssignmentsFile, Message(saved.status()));
    }
  }
  metrics.AddGauges([this] {
    const Snapshot snapshot = state_.Get();
    if (!snapshot.outlook) return std::vector<Gauge>();
    return NodeGauges(options_.node_name, BuildLedger(snapshot, snapshot.LivePods()).node);
  });
  watch_.emplace(api, options_.node_name, state_);
  for (const auto loop : {&Agent::Reconcile, &Agent::Publish, &Agent::Sweep}) {
    loops_.emplace_back([this, loop](const std::stop_token& stop) { (this->*loop)(stop); });
  }
}

absl::Status Agent::Ready() {
  absl::Status status = numa_.Connected();
  status.Update(disk_.Connected());
  const std::lock_guard lock(mutex_);
  status.Update(published_);
  return status;
}

std::string Agent::StateFile(std::string_view name) const {
  return options_.host.At(fmt::format("{}/{}", kStateFolder, name));
}

void Agent::ReloadConfig() {
  if (options_.config_file.empty()) return;
  const absl::StatusOr<std::string> text = ReadFile(options_.config_file, kube::kMaxConfigBytes);
  if (!text.ok() || std::exchange(config_text_, *text) == *text) return;
  absl::StatusOr<Config> config = kube::ParseConfig(*text);
  if (!config.ok()) {
    LogError("keeping the last good configuration: {}: {}", options_.config_file,
             Message(config.status()));
  } else if (*config != config_) {
    LogInfo("the configuration has changed");
    config_ = *std::move(config);
  }
}

void Agent::SaveAssignments() {
  std::string text =
      state_.With([](const Snapshot& now) { return EncodeAssignments(now.assignments); });
  if (text == saved_assignments_) return;
  const absl::Status status = ReplaceFile(StateFile(kAssignmentsFile), text);
  if (status.ok()) saved_assignments_ = std::move(text);
  LogIfNew(status, last_save_error_);
}

void Agent::Turn(Reconciler& reconciler, bool sample) {
  if (sample) ReloadConfig();
  absl::StatusOr<Reconciler::Result> result = reconciler.Turn(config_, sample, Clock::now());
  LogIfNew(result.status(), last_error_);
  if (!result.ok()) return;
  for (auto& [kind, slots] : result->slots)
    (kind == kNuma ? numa_ : disk_).Advertise(std::move(slots));
  if (!result->complete) return;
  const std::lock_guard lock(mutex_);
  latest_ = *std::move(result);
  heartbeat_ = config_.heartbeat;
  report_ready_.notify_all();
}

void Agent::Reconcile(const std::stop_token& stop) {
  while (!watch_->listed() ||
         !state_.With([](const Snapshot& now) { return now.node.has_value(); })) {
    if (!SleepFor(milliseconds(20), stop)) return;
  }
  Reconciler reconciler(options_.host, state_, kubelet_, enforcer_, observers_);
  Turn(reconciler, true);
  Clock::time_point last_turn = Clock::now();
  Clock::time_point next_sample = last_turn + std::min(kFirstInterval, config_.sample_interval);
  bool changed = false;
  while (!stop.stop_requested()) {
    Clock::time_point wake = next_sample;
    if (changed) wake = std::min(wake, last_turn + kLeastBetweenTurns);
    if (enforcer_.WatchStartingPods()) wake = std::min(wake, Clock::now() + kWatchStartingEvery);
    changed |= state_.WaitForChange(wake, stop);

    const Clock::time_point now = Clock::now();
    const bool sample = now >= next_sample;
    if (!sample && (!changed || now < last_turn + kLeastBetweenTurns)) continue;
    if (sample) next_sample = now + config_.sample_interval;
    Turn(reconciler, sample);
    last_turn = now;
    changed = false;
  }
}

// Each turn of the reconcile loop brings a report, so a failed write is soon tried again. Saving
// the assignments can wait on a flooded disk as a write can on the network, so it is done here too.
void Agent::Publish(const std::stop_token& stop) {
  Publisher publisher(api_, StateFile("capacities"), observers_);
  std::string last_error;
  do {
    std::unique_lock lock(mutex_);
    if (!report_ready_.wait(lock, stop, [this] { return latest_.has_value(); })) break;
    const Reconciler::Result turn = *std::exchange(latest_, std::nullopt);
    const milliseconds heartbeat = heartbeat_;
    lock.unlock();

    SaveAssignments();
    const absl::Status status =
        publisher.Publish(turn.snapshot, turn.report, heartbeat, Clock::now());
    LogIfNew(status, last_error);
    lock.lock();
    // A plugin that has once reported goes on doing its job while the API server is away.
    if (!published_.ok()) published_ = status;
  } while (SleepFor(kLeastBetweenReports, stop));
  SaveAssignments();
}

void Agent::Sweep(const std::stop_token& stop) {
  Janitor janitor(state_, kubelet_, source_);
  // Measuring millions of files must not itself become the load.
  for (milliseconds pause = kFirstInterval; SleepFor(pause, stop);) {
    const Clock::time_point start = Clock::now();
    janitor.Sweep(start, stop);
    pause = std::clamp(std::chrono::duration_cast<milliseconds>(Clock::now() - start) * 4,
                       kSweepEvery, kSweepEvery * 12);
  }
}

}  // namespace berth::plugin
