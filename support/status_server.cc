#include "support/status_server.h"

namespace berth {

std::optional<HttpReply> AnswerProbe(const HttpRequest& request, const Probes& probes) {
  if (request.path != "/healthz" && request.path != "/readyz") return std::nullopt;
  const absl::Status status = request.path == "/readyz" ? probes.ready() : probes.alive();
  if (!status.ok()) return HttpReply{.code = 503, .body = Message(status) + "\n"};
  return HttpReply{.body = "ok\n"};
}

absl::StatusOr<std::unique_ptr<HttpServer>> StartStatusServer(const std::string& listen,
                                                              const Metrics& metrics, Probes probes,
                                                              JsonRoutes routes) {
  BERTH_ASSIGN_OR_RETURN(const Endpoint endpoint,
                         Within("--status-listen", ParseListenAddress(listen)));
  return HttpServer::Start(
      {.listen = endpoint}, [&metrics, probes = std::move(probes),
                             routes = std::move(routes)](const HttpRequest& request) {
        if (request.path == "/metrics") {
          return HttpReply{.body = metrics.Render(),
                           .content_type = "text/plain; version=0.0.4; charset=utf-8"};
        }
        if (const auto route = routes.find(request.path); route != routes.end())
          return HttpReply{.body = route->second(), .content_type = "application/json"};
        return AnswerProbe(request, probes)
            .value_or(HttpReply{.code = 404, .body = "try /healthz, /readyz or /metrics\n"});
      });
}

}  // namespace berth
