#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace berth {

// Polls `condition`, and returns true as soon as it holds. The limit of 30 s is there only to end a
// test that has failed.
inline bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  for (; !condition(); std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

}  // namespace berth
