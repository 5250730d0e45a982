#include "deviceplugin/host/io_queue.h"

#include <list>
#include <mutex>
#include <thread>

namespace berth::plugin {

struct IoQueue::Jobs {
  std::mutex mutex;
  std::list<std::packaged_task<absl::Status()>> waiting;
  bool running = false;
  std::chrono::steady_clock::time_point started;
};

IoQueue::IoQueue() : jobs_(std::make_shared<Jobs>()) {}

std::shared_future<absl::Status> IoQueue::Submit(std::function<absl::Status()> job) {
  const std::lock_guard lock(jobs_->mutex);
  std::shared_future<absl::Status> result =
      jobs_->waiting.emplace_back(std::move(job)).get_future();
  if (!jobs_->running) {
    jobs_->running = true;
    jobs_->started = std::chrono::steady_clock::now();
    std::thread([jobs = jobs_] { Run(*jobs); }).detach();
  }
  return result;
}

std::chrono::steady_clock::duration IoQueue::BusyFor() const {
  const std::lock_guard lock(jobs_->mutex);
  if (!jobs_->running) return {};
  return std::chrono::steady_clock::now() - jobs_->started;
}

void IoQueue::Run(Jobs& jobs) {
  std::unique_lock lock(jobs.mutex);
  while (!jobs.waiting.empty()) {
    std::packaged_task<absl::Status()> job = std::move(jobs.waiting.front());
    jobs.waiting.pop_front();
    jobs.started = std::chrono::steady_clock::now();
    lock.unlock();
    job();
    lock.lock();
  }
  jobs.running = false;
}

}  // namespace berth::plugin
