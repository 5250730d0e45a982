// Kubernetes Events, written in the background.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>
#include <thread>

#include "kube/api/api.h"

namespace berth::kube {

struct Event {
  enum class Type { kNormal, kWarning };
  struct Subject {
    std::string kind;
    std::string ns;
    std::string name;
    std::string uid;
  };
  static Subject OnPod(std::string ns, std::string name, std::string uid);
  static Subject OnNode(const std::string& name);

  Subject subject;
  Type type = Type::kWarning;
  std::string reason;
  std::string message;
};

// Thread-safe. Events are best effort: past kMaxQueued new ones are dropped, as is one that the API
// server has not taken after a few tries, and so is whatever is queued at destruction.
class EventRecorder {
 public:
  static constexpr std::size_t kMaxQueued = 256;
  static constexpr std::chrono::minutes kRepeatAfter{10};

  // `component` and `host` are shown as the source.
  EventRecorder(Api& api, std::string component, std::string host = "");

  // Never blocks. Also logs the event. One that equals another of the last kRepeatAfter is dropped.
  void Record(Event event);

 private:
  void Run(const std::stop_token& stop);
  void Write(const Event& event, const std::stop_token& stop);

  Api& api_;
  const std::string component_;
  const std::string host_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::deque<Event> queue_;
  // Hashes of the latest events, oldest first.
  std::deque<std::pair<std::size_t, std::chrono::steady_clock::time_point>> recent_;
  std::jthread thread_;
};

}  // namespace berth::kube
