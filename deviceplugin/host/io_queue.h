// Runs file operations that may never return, such as a write to a frozen file system.
#pragma once

#include <chrono>
#include <future>
#include <memory>

namespace berth::plugin {

// Runs jobs in order on a background thread, so a disk that hangs costs one thread however many
// jobs wait for it. Starting a thread costs more than most jobs do, so the thread waits for another
// job for some seconds before it ends. It is never joined: a job can outlive the queue, so it must
// own everything that it uses, unless the caller waits for its result. Thread-safe.
class IoQueue {
 public:
  IoQueue();
  IoQueue(const IoQueue&) = delete;
  IoQueue& operator=(const IoQueue&) = delete;
  ~IoQueue();

  // Returns a std::future of the job's result.
  template <typename Job>
  auto Submit(Job job) {
    std::packaged_task<decltype(job())()> task(std::move(job));
    auto result = task.get_future();
    Push(std::packaged_task<void()>(std::move(task)));
    return result;
  }

  // How long the current job has been running, or zero if there is none.
  std::chrono::steady_clock::duration BusyFor() const;

 private:
  struct Jobs;
  void Push(std::packaged_task<void()> job);
  static void Run(Jobs& jobs);

  std::shared_ptr<Jobs> jobs_;
};

// Whether `result` is there now, or comes within `limit`.
template <typename Future>
bool IsReady(const Future& result, std::chrono::steady_clock::duration limit = {}) {
  return result.wait_for(limit) == std::future_status::ready;
}

}  // namespace berth::plugin
