// The queue through which each controller does its work, modelled on client-go's rate-limited work
// queue. Its purpose is that one item which fails or hangs never holds up the others.
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "core/status.h"
#include "extender/clock.h"

namespace berth::extender {

// The pause after an item's first failure is `first`. It doubles with each further failure.
struct Backoff {
  std::chrono::milliseconds first = std::chrono::milliseconds(250);
  std::chrono::milliseconds longest = std::chrono::seconds(30);

  std::chrono::milliseconds After(int failures) const;
};

// An item is a key, such as a Node's name. The handler looks up what the key needs at that moment,
// and returns OK if it has done that or if nothing is needed any more. After an error, the item is
// handled again when its own back-off has passed.
//
// Several items are handled at once, but never one item by two threads. Items that have failed
// before go last, and never occupy every thread. So however many items keep hanging until their
// timeout, a new item finds a thread.
//
// Thread-safe. The threads start in the constructor, so construct the queue after whatever the
// handler uses. The destructor requests a stop through the handler's token, and waits for it.
class WorkQueue {
 public:
  static constexpr std::size_t kThreads = 4;

  struct Item {
    std::string key;
    int failures = 0;  // In a row, before this attempt.
    std::stop_token stop;
  };
  struct Options {
    std::string action;  // For the log: "cannot <action> <key>: <error>".
    Backoff backoff;
    // An item that has succeeded is not handled again for this long.
    std::chrono::milliseconds cooldown{0};
    // While this returns false, items stay in the queue. It must not block.
    std::function<bool()> enabled = [] { return true; };
    std::function<void()> on_failure = [] {};
  };

  WorkQueue(Options options, std::function<absl::Status(const Item&)> handler);

  // Asks for `key` to be handled once more. Adding a key that is already queued changes nothing,
  // and in particular does not shorten its back-off.
  void Add(const std::string& key);

 private:
  struct Entry {
    bool wanted = false;  // It is to be handled (again).
    int failures = 0;
  };
  using Schedule = std::set<std::pair<Clock::time_point, std::string>>;

  void Work(const std::stop_token& stop);
  // Returns the schedule whose first item a thread may take now, or null. In that case it lowers
  // `wake_at` to when that may change without a notification.
  Schedule* FindDue(Clock::time_point now, Clock::time_point& wake_at);
  void Finish(const Item& item, const absl::Status& status);

  const Options options_;
  const std::function<absl::Status(const Item&)> handler_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::uint64_t changes_ = 0;
  // Each entry that no thread is handling is in one of the two schedules, by the time when it is
  // due.
  std::map<std::string, Entry> entries_;
  Schedule fresh_;
  Schedule retries_;
  std::size_t running_retries_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace berth::extender
