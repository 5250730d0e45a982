// Logging for work that is repeated, and may fail in the same way each time.
#pragma once

#include <utility>

#include "core/status.h"
#include "support/log.h"

namespace berth::plugin {

// Logs a fault when it begins or changes, and not again while it lasts. Not thread-safe.
class FaultLog {
 public:
  // Call it with the outcome of each attempt, successes included.
  void Report(const absl::Status& status) {
    if (std::exchange(last_, status) != status && !status.ok()) LogWarn("{}", Message(status));
  }

 private:
  absl::Status last_;
};

}  // namespace berth::plugin
