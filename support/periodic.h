// Sleeps and periodic loops that end at once when their thread is asked to stop.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>

namespace berth {

// Sleeps for `time`. Returns false, possibly early, if a stop was requested.
inline bool SleepFor(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

// Starts a thread that sleeps for `interval` and then runs `step`, over and over. Destroying the
// result stops the thread, and waits for a step that is running.
inline std::jthread Periodically(std::chrono::milliseconds interval, std::function<void()> step) {
  return std::jthread([interval, step = std::move(step)](const std::stop_token& stop) {
    while (SleepFor(interval, stop)) step();
  });
}

}  // namespace berth
