// The HTTP server on which each daemon answers the kubelet's probes and Prometheus's scrapes.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "support/http_server.h"
#include "support/metrics.h"

namespace berth {

// The checks behind /readyz and /healthz. Each returns OK, or what is wrong. They are called from
// the server's threads.
struct Probes {
  std::function<absl::Status()> ready;
  std::function<absl::Status()> alive = absl::OkStatus;
};

// Returns the reply to /healthz or /readyz, and none for any other path.
std::optional<HttpReply> AnswerProbe(const HttpRequest& request, const Probes& probes);

// Further routes, each with a function that returns its JSON.
using JsonRoutes = std::map<std::string, std::function<std::string()>>;

// Serves /healthz, /readyz, /metrics and `routes` on `listen` (HOST:PORT) until the result is
// destroyed. `metrics`, and whatever the functions use, must outlive the result.
absl::StatusOr<std::unique_ptr<HttpServer>> StartStatusServer(const std::string& listen,
                                                              const Metrics& metrics, Probes probes,
                                                              JsonRoutes routes = {});

}  // namespace berth
