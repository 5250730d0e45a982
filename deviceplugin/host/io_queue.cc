#include "deviceplugin/host/io_queue.h"

#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

namespace berth::plugin {
namespace {

// Longer than the time between two samples or two sweeps.
constexpr std::chrono::seconds kThreadLingers(20);

}  // namespace

struct IoQueue::Jobs {
  std::mutex mutex;
  std::condition_variable changed;
  std::list<std::packaged_task<void()>> waiting;
  bool has_thread = false;
  bool closed = false;
  std::optional<std::chrono::steady_clock::time_point> busy_since;
};

IoQueue::IoQueue() : jobs_(std::make_shared<Jobs>()) {}

IoQueue::~IoQueue() {
  const std::lock_guard lock(jobs_->mutex);
  jobs_->closed = true;
  jobs_->changed.notify_one();
}

void IoQueue::Push(std::packaged_task<void()> job) {
  std::unique_lock lock(jobs_->mutex);
  jobs_->waiting.push_back(std::move(job));
  if (!jobs_->busy_since) jobs_->busy_since = std::chrono::steady_clock::now();
  const bool had_thread = std::exchange(jobs_->has_thread, true);
  lock.unlock();
  if (had_thread) {
    jobs_->changed.notify_one();
  } else {
    std::thread([jobs = jobs_] { Run(*jobs); }).detach();
  }
}

std::chrono::steady_clock::duration IoQueue::BusyFor() const {
  const std::lock_guard lock(jobs_->mutex);
  if (!jobs_->busy_since) return {};
  return std::chrono::steady_clock::now() - *jobs_->busy_since;
}

void IoQueue::Run(Jobs& jobs) {
  std::unique_lock lock(jobs.mutex);
  while (!jobs.waiting.empty()) {
    std::packaged_task<void()> job = std::move(jobs.waiting.front());
    jobs.waiting.pop_front();
    jobs.busy_since = std::chrono::steady_clock::now();
    lock.unlock();
    std::exchange(job, {})();
    lock.lock();
    if (jobs.waiting.empty()) jobs.busy_since.reset();
    jobs.changed.wait_for(lock, kThreadLingers,
                          [&] { return jobs.closed || !jobs.waiting.empty(); });
  }
  jobs.has_thread = false;
}

}  // namespace berth::plugin
