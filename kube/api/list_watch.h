// Follows one collection of the API server, as client-go's reflector does. It lists the objects
// page by page and then watches them. After an error it resumes the watch, or lists again if it
// must.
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

// The handlers are called one at a time, on the ListWatch's thread. The Json that they are given is
// valid only during the call.
//
// A list calls begin_list, then put for each object, then end_list. An object that was not put
// between those two calls has been deleted. A list that fails midway does not call end_list, and
// starts over with begin_list.
struct WatchHandlers {
  std::function<void()> begin_list = [] {};
  std::function<void(Json)> put;
  std::function<void(Json)> remove;  // The object was deleted, or left the field selector.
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

// Thread-safe. Its thread starts in the constructor, so construct it after whatever its handlers
// use. `api` must outlive it.
class ListWatch {
 public:
  ListWatch(Api& api, WatchOptions options, WatchHandlers handlers);

  const std::string& path() const { return options_.path; }
  // Whether the handlers have been given a whole list at least once.
  bool listed() const { return listed_; }
  // Whether the watch is open, and nothing has failed since it was opened.
  bool in_sync() const { return in_sync_; }
  // How many times in_sync() has turned false.
  std::uint64_t breaks() const { return breaks_; }
  // The handlers have been given every change up to this resourceVersion.
  std::int64_t version() const { return version_; }
  // The present time by the API server's clock, accurate to about a second.
  std::chrono::system_clock::time_point ServerTime() const;

  // Drops the present connection and resumes the watch on a new one. A connection can die without
  // any sign, so call this when an event that must exist has not arrived.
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

  // Only the ListWatch's thread uses these.
  std::string resume_from_;  // Empty when a list is due.
  std::chrono::seconds retry_after_{0};
  std::jthread thread_;
};

}  // namespace berth::kube
