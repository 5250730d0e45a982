#include "deviceplugin/report/publish_loop.h"

#include "support/periodic.h"

namespace berth::plugin {
namespace {

constexpr std::chrono::milliseconds kLeastBetweenReports(500);

}  // namespace

PublishLoop::PublishLoop(kube::Api& api, std::string capacities_file, AssignmentStore& assignments,
                         const Recorder& recorder)
    : assignments_(assignments),
      publisher_(api, std::move(capacities_file), recorder),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void PublishLoop::Submit(Update update) {
  const std::lock_guard lock(mutex_);
  next_ = std::move(update);
  changed_.notify_all();
}

absl::Status PublishLoop::Published() const {
  const std::lock_guard lock(mutex_);
  return published_;
}

bool PublishLoop::AwaitStoppingPublished(std::chrono::milliseconds timeout) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, timeout, [this] { return stopping_published_; });
}

void PublishLoop::Run(const std::stop_token& stop) {
  FaultLog log;
  do {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [this] { return next_.has_value(); })) break;
    const Update update = *std::exchange(next_, std::nullopt);
    lock.unlock();

    const absl::Status status =
        publisher_.Publish(update.snapshot, update.report, update.heartbeat, Clock::now());
    log.Report(status);
    assignments_.Save();

    lock.lock();
    if (!published_.ok()) published_ = status;
    stopping_published_ = publisher_.written() && publisher_.written()->plugin_stopping;
    changed_.notify_all();
  } while (SleepFor(kLeastBetweenReports, stop));
  assignments_.Save();
}

}  // namespace berth::plugin
