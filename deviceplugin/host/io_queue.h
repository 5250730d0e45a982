// Runs file operations that may never return, such as a write to a frozen file system.
#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <memory>

#include "core/status.h"

namespace berth::plugin {

// Runs jobs in order on a background thread, so a disk that hangs costs one thread however many
// jobs wait for it. The thread exists only while there are jobs, and is never joined: a job can
// outlive the queue, so it must own everything that it uses. Thread-safe.
class IoQueue {
 public:
  IoQueue();

  std::shared_future<absl::Status> Submit(std::function<absl::Status()> job);

  // How long the current job has been running, or zero if there is none.
  std::chrono::steady_clock::duration BusyFor() const;

 private:
  struct Jobs;
  static void Run(Jobs& jobs);

  std::shared_ptr<Jobs> jobs_;
};

// Whether `result` is there now, or comes within `limit`.
template <typename Future>
bool IsReady(const Future& result, std::chrono::steady_clock::duration limit = {}) {
  return result.wait_for(limit) == std::future_status::ready;
}

}  // namespace berth::plugin
