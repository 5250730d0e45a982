// The extender's notion of time.
#pragma once

#include <chrono>
#include <functional>

namespace berth::extender {

using Clock = std::chrono::steady_clock;

// Returns the present time, and may be called from any thread. The program passes Clock::now. Tests
// pass a clock that they advance themselves.
using TimeSource = std::function<Clock::time_point()>;

}  // namespace berth::extender
