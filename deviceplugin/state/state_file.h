// A small file in /var/lib/berth that a later plugin process reads.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <string>

#include "deviceplugin/host/io_queue.h"
#include "deviceplugin/state/fault_log.h"
#include "support/files.h"

namespace berth::plugin {

// Writes happen on a background thread, so a frozen or flooded disk delays a caller by at most
// `timeout`. A write that fails is logged, and tried again by the next Save(). Thread-safe.
class StateFile {
 public:
  StateFile(std::string path, Durability durability,
            std::chrono::milliseconds timeout = std::chrono::seconds(1))
      : path_(std::move(path)), durability_(durability), timeout_(timeout) {}

  absl::StatusOr<std::string> Read() const { return ReadFile(path_); }

  // Makes the file hold `contents()`, and returns once it does. That function is called under a
  // lock, so when two threads save at once, the file ends up with the newer contents.
  void Save(const std::function<std::string()>& contents);

 private:
  const std::string path_;
  const Durability durability_;
  const std::chrono::milliseconds timeout_;
  IoQueue queue_;

  std::mutex mutex_;  // Guards the rest. It is not held while the file is written.
  std::string text_;  // What the latest write was asked to store.
  std::shared_future<absl::Status> written_;
  FaultLog log_;
};

}  // namespace berth::plugin
