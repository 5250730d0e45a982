#include "kube/api/list_watch.h"

#include <random>
#include <utility>

#include "support/log.h"
#include "support/periodic.h"

namespace berth::kube {
namespace {

using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;

// etcd stores objects of up to 1.5 MiB, which JSON makes a few times longer.
constexpr size_t kMaxEventBytes = 32 << 20;
// A watch that lasts this long has shown that the server is well.
constexpr std::chrono::seconds kSoundWatch{1};

// Between a half and the whole, so that many clients do not act in step.
milliseconds Jitter(milliseconds time) {
  std::random_device random;
  return milliseconds(std::uniform_int_distribution(time.count() / 2, time.count())(random));
}

}  // namespace

ListWatch::ListWatch(Api& api, WatchOptions options, WatchHandlers handlers)
    : api_(api),
      options_(std::move(options)),
      handlers_(std::move(handlers)),
      server_epoch_(std::chrono::system_clock::now() - Clock::now().time_since_epoch()),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

std::chrono::system_clock::time_point ListWatch::ServerTime() const {
  return server_epoch_.load() + Clock::now().time_since_epoch();
}

void ListWatch::Reconnect() {
  std::unique_lock lock(mutex_);
  std::stop_source connection = connection_;
  lock.unlock();
  connection.request_stop();
}

void ListWatch::Run(const std::stop_token& stop) {
  for (milliseconds backoff = options_.min_backoff; !stop.stop_requested();) {
    const bool listing = resume_from_.empty();
    const Clock::time_point start = Clock::now();
    const absl::Status status = listing ? List(stop) : Watch(stop);
    if (stop.stop_requested()) return;
    const bool sound = !listing && Clock::now() - start >= kSoundWatch;
    if (sound) backoff = options_.min_backoff;
    if (status.ok() && (listing || sound)) continue;

    if (in_sync_.exchange(false)) ++breaks_;
    if (absl::IsOutOfRange(status)) resume_from_.clear();
    if (!status.ok()) {
      LogWarn("{} {}: {}; trying again", listing ? "list" : "watch", options_.path,
              Message(status));
    }
    SleepFor(std::max<milliseconds>(Jitter(backoff), std::exchange(retry_after_, {})), stop);
    backoff = std::min(2 * backoff, options_.max_backoff);
  }
}

std::string ListWatch::Query() const {
  if (options_.field_selector.empty()) return options_.path + "?";
  return options_.path + "?fieldSelector=" + UrlEscape(options_.field_selector) + "&";
}

absl::StatusOr<ApiReply> ListWatch::Send(const ApiRequest& request) {
  const Clock::time_point sent = Clock::now();
  BERTH_ASSIGN_OR_RETURN(ApiReply reply, api_.Send(request));
  retry_after_ = reply.retry_after;
  if (reply.date) server_epoch_ = *reply.date - sent.time_since_epoch();
  BERTH_RETURN_IF_ERROR(reply.status());
  return reply;
}

absl::Status ListWatch::List(const std::stop_token& stop) {
  for (std::string token;;) {
    std::string path = fmt::format("{}limit={}", Query(), options_.page_size);
    if (!token.empty()) path += "&continue=" + UrlEscape(token);
    absl::StatusOr<ApiReply> reply =
        Send({.path = std::move(path), .timeout = options_.max_silence, .stop = stop});
    // Starting a long list over would only add to the server's load.
    if (absl::IsResourceExhausted(reply.status()) && !token.empty() &&
        SleepFor(std::max<milliseconds>(options_.min_backoff, retry_after_), stop)) {
      continue;
    }
    BERTH_RETURN_IF_ERROR(reply.status());
    BERTH_ASSIGN_OR_RETURN(const JsonDocument document,
                           JsonDocument::Parse(std::move(reply->body), kMaxApiNesting));
    const Json page = document.root();
    if (page["metadata"]["resourceVersion"].Text().empty()) return Invalid("the reply is no list");

    if (token.empty()) handlers_.begin_list();
    for (const Json item : page["items"]) handlers_.put(item);
    token = page["metadata"]["continue"].String();
    if (!token.empty()) continue;
    handlers_.end_list();
    Advance(page);
    listed_ = true;
    return absl::OkStatus();
  }
}

absl::Status ListWatch::Watch(const std::stop_token& stop) {
  std::stop_source connection;
  {
    const std::lock_guard lock(mutex_);
    connection_ = connection;
  }
  const std::stop_callback forward(stop, [&connection] { connection.request_stop(); });

  std::string partial;
  absl::Status status;
  const auto receive = [&](std::string_view piece) {
    if (piece.empty() && !in_sync_.exchange(true) && breaks_ > 0) {
      LogInfo("watching {} again", options_.path);
    }
    for (size_t end = 0; status.ok() && (end = piece.find('\n')) != std::string_view::npos;) {
      partial += piece.substr(0, end);
      piece.remove_prefix(end + 1);
      if (!partial.empty()) status = HandleEvent(std::exchange(partial, {}));
    }
    partial += piece;
    if (partial.size() > kMaxEventBytes) status = absl::OutOfRangeError("an event is too long");
    return status.ok();
  };
  const auto seconds =
      std::chrono::ceil<std::chrono::seconds>(Jitter(options_.max_silence * 4 / 5));
  const absl::StatusOr<ApiReply> reply =
      Send({.path = fmt::format("{}watch=true&allowWatchBookmarks=true&timeoutSeconds={}"
                                "&resourceVersion={}",
                                Query(), seconds.count(), UrlEscape(resume_from_)),
            .timeout = options_.max_silence,
            .stop = connection.get_token(),
            .receive = receive});
  return status.ok() ? reply.status() : status;
}

absl::Status ListWatch::HandleEvent(std::string line) {
  const absl::StatusOr<JsonDocument> event = JsonDocument::Parse(std::move(line), kMaxApiNesting);
  // Resuming would meet the same event again; a new list gets past it.
  if (!event.ok()) return absl::OutOfRangeError("unreadable event: " + Message(event.status()));
  const std::string_view type = event->root()["type"].Text();
  const Json object = event->root()["object"];
  if (type == "ERROR") {
    const std::string message = object["message"].String();
    // "Too large": the server's history is behind ours, as after a restore of etcd.
    const bool expired =
        object["code"].Integer() == 410 || message.find("Too large resource") != std::string::npos;
    return expired ? absl::OutOfRangeError(message) : absl::UnknownError(message);
  }
  if (type == "ADDED" || type == "MODIFIED") handlers_.put(object);
  if (type == "DELETED") handlers_.remove(object);
  Advance(object);
  return absl::OkStatus();
}

void ListWatch::Advance(Json object) {
  const Json version = object["metadata"]["resourceVersion"];
  if (version.Text().empty()) return;
  resume_from_ = version.String();
  version_ = version.Integer().value_or(0);
}

}  // namespace berth::kube
