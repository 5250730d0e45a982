// Follows one collection of the API server: a paged list, then a watch, for as long as it lives.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "kube/api/api.h"

namespace berth::kube {

// Called one at a time, on the ListWatch's thread. A Json is valid only during the call.
//
// A list is begin_list, put for each object, and end_list: whatever was not put between the two is
// gone. A list that fails midway has no end_list, and starts over with begin_list.
struct WatchHandlers {
  std::function<void()> begin_list = [] {};
  std::function<void(Json)> put;
  std::function<void(Json)> remove;  // Deleted, or no longer selected.
  std::function<void()> end_list = [] {};
};

struct WatchOptions {
  std::string path;            // Such as "/api/v1/pods".
  std::string field_selector;  // Not escaped.
  int page_size = 500;
  std::chrono::milliseconds min_backoff = std::chrono::milliseconds(200);
  std::chrono::milliseconds max_backoff = std::chrono::seconds(15);
  // The server is asked to end each watch sooner than this, so a longer silence is a dead link.
  std::chrono::milliseconds max_silence = std::chrono::seconds(75);
};

// Thread-safe. Starts at once, so construct it after whatever its handlers touch.
class ListWatch {
 public:
  ListWatch(Api& api, WatchOptions options, WatchHandlers handlers);

  const std::string& path() const { return options_.path; }
  // Whether a whole list has been handed over at least once.
  bool listed() const { return listed_; }
  // Whether it has listed and nothing has failed since the watch last opened.
  bool in_sync() const { return in_sync_; }
  // How often it has fallen out of sync.
  std::uint64_t breaks() const { return breaks_; }
  // Every change up to this resourceVersion has been handed over.
  std::int64_t version() const { return version_; }
  // The time by the API server's clock, to a second or so.
  std::chrono::system_clock::time_point ServerTime() const;

  // Gives up the present connection and resumes on a new one, for a caller who knows that an event
  // is overdue.
  void Reconnect();

 private:
  void Run(const std::stop_token& stop);
  absl::Status List(const std::stop_token& stop);
  absl::Status Watch(const std::stop_token& stop);
  absl::Status HandleEvent(std::string line);
  absl::StatusOr<ApiReply> Send(const ApiRequest& request);
  void Advance(Json object);
  std::string Query() const;

  Api& api_;
  const WatchOptions options_;
  const WatchHandlers handlers_;
  std::atomic<bool> listed_ = false;
  std::atomic<bool> in_sync_ = false;
  std::atomic<std::uint64_t> breaks_ = 0;
  std::atomic<std::int64_t> version_ = 0;
  // The server's time at the steady clock's zero, so that setting our own clock changes nothing.
  std::atomic<std::chrono::system_clock::time_point> server_epoch_;
  std::mutex mutex_;
  std::stop_source connection_;  // Guarded by mutex_.

  // The thread's own.
  std::string resume_from_;  // Empty when a list is due.
  std::chrono::seconds retry_after_{0};
  std::jthread thread_;
};

}  // namespace berth::kube
