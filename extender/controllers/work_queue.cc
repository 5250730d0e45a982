#include "extender/controllers/work_queue.h"

#include <algorithm>

#include "support/log.h"

namespace berth::extender {
namespace {

// How often a queue that has work and is not enabled looks whether it has become so.
constexpr std::chrono::milliseconds kEnabledPoll{100};

}  // namespace

std::chrono::milliseconds Backoff::After(int failures) const {
  std::chrono::milliseconds pause = first;
  for (int i = 1; i < failures && pause < longest; ++i) pause *= 2;
  return std::min(pause, longest);
}

WorkQueue::WorkQueue(Options options, std::function<absl::Status(const Item&)> handler)
    : options_(std::move(options)), handler_(std::move(handler)) {
  for (std::size_t i = 0; i < kThreads; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { Work(stop); });
  }
}

void WorkQueue::Add(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto [entry, created] = entries_.try_emplace(key);
  entry->second.wanted = true;
  if (!created) return;
  fresh_.emplace(Clock::now(), key);
  ++changes_;
  changed_.notify_all();
}

WorkQueue::Schedule* WorkQueue::FindDue(Clock::time_point now, Clock::time_point& wake_at) {
  for (Schedule* schedule : {&fresh_, &retries_}) {
    if (schedule->empty() || (schedule == &retries_ && running_retries_ >= kThreads - 1)) continue;
    const Clock::time_point due = schedule->begin()->first;
    if (due <= now && options_.enabled()) return schedule;
    wake_at = std::min(wake_at, due <= now ? now + kEnabledPoll : due);
  }
  return nullptr;
}

void WorkQueue::Work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const Clock::time_point now = Clock::now();
    Clock::time_point wake_at = now + std::chrono::hours(1);
    Schedule* schedule = FindDue(now, wake_at);
    if (schedule == nullptr) {
      changed_.wait_until(lock, stop, wake_at,
                          [this, seen = changes_] { return changes_ != seen; });
      continue;
    }
    const auto entry = entries_.find(schedule->begin()->second);
    schedule->erase(schedule->begin());
    if (!std::exchange(entry->second.wanted, false)) {  // Its cooldown has ended, and that is all.
      entries_.erase(entry);
      continue;
    }
    const Item item{entry->first, entry->second.failures, stop};
    if (item.failures > 0) ++running_retries_;
    lock.unlock();
    const absl::Status status = handler_(item);
    if (!status.ok() && !stop.stop_requested()) {
      options_.on_failure();
      // The 1st, 2nd, 4th and 8th failure and so on are logged, since an item may fail for days.
      if ((item.failures & (item.failures + 1)) == 0) {
        LogWarn("cannot {} {}: {}; trying again", options_.action, item.key, Message(status));
      }
    }
    lock.lock();
    Finish(item, status);
  }
}

void WorkQueue::Finish(const Item& item, const absl::Status& status) {
  if (item.failures > 0) --running_retries_;
  Entry& entry = entries_.at(item.key);
  if (status.ok()) {
    entry.failures = 0;
    fresh_.emplace(Clock::now() + options_.cooldown, item.key);
  } else {
    entry.wanted = true;
    retries_.emplace(Clock::now() + options_.backoff.After(++entry.failures), item.key);
  }
  ++changes_;
  changed_.notify_all();
}

}  // namespace berth::extender
