#include "kube/api/events.h"

#include <algorithm>
#include <map>

#include "kube/objects/node_berth.h"
#include "support/log.h"
#include "support/periodic.h"

namespace berth::kube {
namespace {

constexpr size_t kMaxRemembered = 4096;
constexpr int kAttempts = 5;

std::string Encode(const Event& event, const std::string& component, const std::string& host) {
  const std::string now = FormatTime(std::chrono::system_clock::now());
  const Event::Subject& subject = event.subject;
  JsonWriter json;
  json.BeginObject().Field("apiVersion", "v1").Field("kind", "Event");
  json.Key("metadata").BeginObject().Field("generateName", "berth-").EndObject();
  json.Key("involvedObject").BeginObject().Field("apiVersion", "v1").Field("kind", subject.kind);
  json.Field("namespace", subject.ns).Field("name", subject.name).Field("uid", subject.uid);
  json.EndObject();
  json.Field("type", event.type == Event::Type::kWarning ? "Warning" : "Normal");
  json.Field("reason", event.reason).Field("message", event.message);
  json.Key("source").BeginObject().Field("component", component).Field("host", host).EndObject();
  json.Field("firstTimestamp", now).Field("lastTimestamp", now).Key("count").Int(1);
  return json.EndObject().Take();
}

// Drops the newest event of the namespace that has the most events queued.
void DropFromBusiestNamespace(std::deque<Event>& queue) {
  std::map<std::string_view, std::size_t> counts;
  std::size_t most = 0;
  auto dropped = queue.begin();
  for (auto at = queue.begin(); at != queue.end(); ++at) {
    const std::size_t count = ++counts[at->subject.ns];
    if (count < most) continue;
    most = count;
    dropped = at;
  }
  queue.erase(dropped);
}

}  // namespace

Event::Subject Event::OnPod(std::string ns, std::string name, std::string uid) {
  return {"Pod", std::move(ns), std::move(name), std::move(uid)};
}

// The kubelet gives a Node's name as its UID, and `kubectl describe node` looks for that.
Event::Subject Event::OnNode(const std::string& name) { return {"Node", "", name, name}; }

EventRecorder::EventRecorder(Api& api, std::string component, std::string host)
    : api_(api),
      component_(std::move(component)),
      host_(std::move(host)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void EventRecorder::Record(Event event) {
  const Event::Subject& subject = event.subject;
  const std::string line =
      fmt::format("{} {}{}{}: {}: {}", subject.kind, subject.ns, subject.ns.empty() ? "" : "/",
                  subject.name, event.reason, event.message);
  const size_t hash = std::hash<std::string>()(subject.uid + line);
  const auto now = std::chrono::steady_clock::now();

  const std::lock_guard lock(mutex_);
  while (!recent_.empty() &&
         (recent_.size() >= kMaxRemembered || now - recent_.front().second > kRepeatAfter)) {
    recent_.pop_front();
  }
  if (std::any_of(recent_.begin(), recent_.end(),
                  [hash](const auto& entry) { return entry.first == hash; })) {
    return;
  }
  recent_.emplace_back(hash, now);
  if (event.type == Event::Type::kWarning) {
    LogWarn("{}", line);
  } else {
    LogInfo("{}", line);
  }
  queue_.push_back(std::move(event));
  if (queue_.size() > kMaxQueued) DropFromBusiestNamespace(queue_);
  queued_.notify_one();
}

void EventRecorder::Run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (queued_.wait(lock, stop, [this] { return !queue_.empty(); }) && !stop.stop_requested()) {
    const Event event = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    Write(event, stop);
    lock.lock();
  }
}

void EventRecorder::Write(const Event& event, const std::stop_token& stop) {
  const std::string ns = event.subject.ns.empty() ? "default" : event.subject.ns;
  const ApiRequest request{.method = "POST",
                           .path = "/api/v1/namespaces/" + UrlEscape(ns) + "/events",
                           .body = Encode(event, component_, host_),
                           .stop = stop};
  std::chrono::milliseconds pause(250);
  for (int attempt = 1;; ++attempt, pause *= 4) {
    const absl::Status status = api_.Call(request).status();
    if (status.ok()) return;
    const bool passing =
        absl::IsUnavailable(status) || absl::IsUnknown(status) || absl::IsResourceExhausted(status);
    if (!passing || attempt == kAttempts || !SleepFor(pause, stop)) {
      LogWarn("dropped a {} event: {}", event.reason, Message(status));
      return;
    }
  }
}

}  // namespace berth::kube
