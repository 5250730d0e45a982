// Runs a call that may never return, such as one on a frozen file system, on a thread of its own,
// so that the caller can stop waiting for it.
#pragma once

#include <chrono>
#include <future>
#include <thread>

#include "core/status.h"

namespace berth {

// Starts `work` on a new thread and returns its future. Unlike the future of std::async(), this one
// can be destroyed without waiting. `work` may outlive the caller, so it must own everything that
// it uses.
template <typename Work>
auto Detach(Work work) {
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  return result;
}

// Returns the result of `work`, or DeadlineExceeded if that takes longer than `patience`. In that
// case the work goes on in the background, as with Detach().
template <typename Work>
auto WithDeadline(std::chrono::milliseconds patience, Work work) -> decltype(work()) {
  auto result = Detach(std::move(work));
  if (result.wait_for(patience) == std::future_status::ready) return result.get();
  return absl::DeadlineExceededError("no answer in " + std::to_string(patience.count()) + " ms");
}

}  // namespace berth
