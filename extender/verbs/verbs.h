// Answers the four calls that kube-scheduler makes to an extender: filter, prioritize, bind and
// preempt. Each handler decodes the request, asks the cache or the binder, and encodes the reply.
#pragma once

#include <optional>

#include "extender/verbs/binder.h"
#include "support/http_server.h"

namespace berth::extender {

// Thread-safe. Until the watches have listed everything, no verb approves anything.
class Verbs {
 public:
  // Everything that is passed by reference, but `timing`, must outlive this object. `on_scheduling`
  // is called for each well-formed filter, bind or preempt request.
  Verbs(kube::Api& api, Cache& cache, Watches& watches, const Counters& counters,
        const BindTiming& timing, std::function<void()> on_scheduling);

  // Returns none if the request's path is not that of a verb.
  std::optional<HttpReply> Answer(const HttpRequest& request);

 private:
  // An error means that the request cannot be answered in the verb's own terms.
  absl::StatusOr<std::string> Filter(const std::string& body);
  absl::StatusOr<std::string> Prioritize(const std::string& body);
  absl::StatusOr<std::string> Bind(const std::string& body);
  absl::StatusOr<std::string> Preempt(const std::string& body);
  void RecordWarnings(const kube::Pod& pod);

  Cache& cache_;
  const Watches& watches_;
  const Counters& counters_;
  const std::function<void()> on_scheduling_;
  // Events about pods' own specs. They have their own queue, because a burst of pods can cause any
  // number of them, and must not crowd out the Events about evictions.
  kube::EventRecorder spec_events_;
  Binder binder_;
};

// The options of the verbs' HTTP server. Whoever reaches that port can bind pods, so any address
// but a loopback one is refused without mutual TLS.
absl::StatusOr<HttpOptions> VerbServerOptions(std::string_view listen, const TlsFiles& tls);

}  // namespace berth::extender
