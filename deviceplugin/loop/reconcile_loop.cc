#include "deviceplugin/loop/reconcile_loop.h"

#include "kube/config/config_file.h"
#include "support/periodic.h"

namespace berth::plugin {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kFirstInterval(500);  // Short, so that the first report comes soon.
constexpr milliseconds kWatchStartingEvery(25);
constexpr milliseconds kLeastBetweenTurns(50);

}  // namespace

ReconcileLoop::ReconcileLoop(Options options, NodeState& state, PodResourcesApi& kubelet,
                             PodPlacer& placer, Enforcer& enforcer, const Recorder& recorder)
    : options_(std::move(options)),
      state_(state),
      enforcer_(enforcer),
      reconciler_(options_.host, state, kubelet, placer, enforcer, recorder),
      thread_([this](const std::stop_token& stop) { Run(stop); }),
      repairer_([this](const std::stop_token& stop) {
        enforcer_.RepairAtOnce(
            [this] {
              const std::shared_ptr<const MachineSurvey> survey = state_.survey();
              return survey ? survey->machine.cgroups : Machine().cgroups;
            },
            stop);
      }),
      guard_([this](const std::stop_token& stop) { enforcer_.fence().Guard(stop); }) {}

absl::Status ReconcileLoop::Alive() const {
  const Clock::duration busy = Clock::now() - busy_since_.load();
  if (busy < options_.stall_limit) return absl::OkStatus();
  return absl::DeadlineExceededError(fmt::format(
      "the reconcile loop has been stuck for {} s, probably on a disk or a cgroup that hangs",
      std::chrono::duration_cast<std::chrono::seconds>(busy).count()));
}

void ReconcileLoop::ReloadConfig() {
  if (options_.config_file.empty()) return;
  const absl::StatusOr<std::string> text = ReadFile(options_.config_file, kube::kMaxConfigBytes);
  if (!text.ok() || std::exchange(config_text_, *text) == *text) return;
  absl::StatusOr<Config> config = kube::ParseConfig(*text);
  if (!config.ok()) {
    LogError("keeping the last good configuration: {}: {}", options_.config_file,
             Message(config.status()));
  } else if (*config != options_.config) {
    LogInfo("the configuration has changed");
    options_.config = *std::move(config);
  }
}

void ReconcileLoop::Turn(bool sample) {
  busy_since_ = Clock::now();
  if (sample) ReloadConfig();
  absl::StatusOr<Reconciler::Result> result =
      reconciler_.Turn(options_.config, sample, Clock::now());
  log_.Report(result.status());
  if (result.ok()) options_.turned(*std::move(result), options_.config);
}

void ReconcileLoop::Run(const std::stop_token& stop) {
  while (!options_.can_start()) {
    if (!SleepFor(milliseconds(20), stop)) return;
  }
  Turn(true);
  Clock::time_point last_turn = Clock::now();
  Clock::time_point next_sample =
      last_turn + std::min(kFirstInterval, options_.config.sample_interval);
  bool changed = false;
  while (!stop.stop_requested()) {
    const auto next_turn = [&] {
      if (changed) return std::min(next_sample, last_turn + kLeastBetweenTurns);
      return reconciler_.watches_memory()
                 ? std::min(next_sample, last_turn + SpareKeeper::kWatchMemoryEvery)
                 : next_sample;
    };
    Clock::time_point wake = next_turn();
    const std::shared_ptr<const MachineSurvey> survey = state_.survey();
    if (survey && enforcer_.WatchStartingPods(survey->machine.cgroups)) {
      wake = std::min(wake, Clock::now() + kWatchStartingEvery);
    }
    busy_since_ = Clock::time_point::max();
    changed |= state_.WaitForChange(wake, stop);

    const Clock::time_point now = Clock::now();
    busy_since_ = now;
    if (now < next_turn()) continue;
    const bool sample = now >= next_sample;
    if (sample) next_sample = now + options_.config.sample_interval;
    Turn(sample);
    last_turn = now;
    changed = false;
  }
}

}  // namespace berth::plugin
