// Writes Kubernetes Events from a background thread, so that recording one never waits for the API
// server.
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

// Thread-safe. Delivery is not guaranteed. When more than kMaxQueued Events are waiting, the
// namespace that has the most of them loses its newest, so one namespace cannot crowd out another.
// An Event is also dropped if the API server has not taken it after a few tries, or if it is still
// waiting when the recorder is destroyed.
class EventRecorder {
 public:
  static constexpr std::size_t kMaxQueued = 256;
  static constexpr std::chrono::minutes kRepeatAfter{10};

  // `api` must outlive the recorder. `component` and `host` are shown as each Event's source.
  EventRecorder(Api& api, std::string component, std::string host = "");

  // Queues the Event and logs it. It does neither if an equal Event was recorded within the last
  // kRepeatAfter.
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
  // The hashes of the latest Events and when they were recorded, oldest first.
  std::deque<std::pair<std::size_t, std::chrono::steady_clock::time_point>> recent_;
  std::jthread thread_;
};

}  // namespace berth::kube
