// The whole extender, but for its sockets.
#pragma once

#include <thread>

#include "extender/binder.h"
#include "extender/evictor.h"
#include "extender/waker.h"
#include "support/http_server.h"

namespace berth::extender {

struct ExtenderTiming {
  kube::WatchOptions watch = {.max_backoff = std::chrono::seconds(2)};
  BindTiming bind;
  std::chrono::milliseconds wake_interval = std::chrono::milliseconds(250);
  std::chrono::milliseconds chore_interval = std::chrono::seconds(1);
  std::chrono::milliseconds eviction_retry = std::chrono::seconds(10);
};

// Thread-safe. Starts watching at once.
class Extender {
 public:
  Extender(kube::Api& api, const Config& config, const ExtenderTiming& timing = {});

  // The four verbs and the two probes. Until Ready(), no verb approves anything.
  HttpReply Handle(const HttpRequest& request);

  absl::Status Ready() const { return watches_.Listed(); }
  const Metrics& metrics() const { return metrics_; }

 private:
  // An error means that the request cannot be answered in the verb's own terms.
  absl::StatusOr<std::string> AnswerFilter(const std::string& body);
  absl::StatusOr<std::string> AnswerPrioritize(const std::string& body);
  absl::StatusOr<std::string> AnswerBind(const std::string& body);
  absl::StatusOr<std::string> AnswerPreempt(const std::string& body);
  std::jthread OnceReady(std::chrono::milliseconds interval, std::function<void()> step);

  State state_;
  Metrics metrics_;
  const Counters counters_;
  kube::EventRecorder events_;
  Watches watches_;
  Binder binder_;
  Waker waker_;
  Evictor evictor_;
  std::jthread waking_;
  std::jthread chores_;
};

// The limits of the verbs' port. Refuses any address but loopback without mutual TLS, since whoever
// reaches the port can bind pods.
absl::StatusOr<HttpOptions> VerbServerOptions(std::string_view listen, const TlsFiles& tls);

}  // namespace berth::extender
