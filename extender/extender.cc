#include "extender/extender.h"

#include "extender/replies.h"
#include "extender/startup_taint.h"
#include "support/log.h"
#include "support/periodic.h"
#include "support/status_server.h"

namespace berth::extender {

Extender::Extender(kube::Api& api, const Config& config, const ExtenderTiming& timing)
    : state_(config),
      counters_(metrics_, state_),
      events_(api, "berth-extender"),
      watches_(api, state_, timing.watch),
      binder_(api, state_, watches_, events_, counters_, timing.bind),
      waker_(api, state_, counters_),
      evictor_(api, state_, events_, counters_, timing.eviction_retry),
      waking_(OnceReady(timing.wake_interval, [this] { waker_.Step(); })),
      chores_(OnceReady(timing.chore_interval, [this, &api] {
        binder_.SettleOverdue();
        RemoveStartupTaints(api, state_);
        evictor_.Step();
      })) {}

std::jthread Extender::OnceReady(std::chrono::milliseconds interval, std::function<void()> step) {
  return Periodically(interval, [this, step = std::move(step)] {
    if (Ready().ok()) step();
  });
}

HttpReply Extender::Handle(const HttpRequest& request) {
  static constexpr std::pair<std::string_view, decltype(&Extender::AnswerFilter)> kVerbs[] = {
      {"/filter", &Extender::AnswerFilter},
      {"/prioritize", &Extender::AnswerPrioritize},
      {"/bind", &Extender::AnswerBind},
      {"/preempt", &Extender::AnswerPreempt}};
  for (const auto& [path, answer] : kVerbs) {
    if (request.path != path) continue;
    if (request.method != "POST") return {.code = 405, .body = "the verbs take POST\n"};
    const Stopwatch stopwatch(counters_.verb_seconds, std::string(path.substr(1)));
    absl::StatusOr<std::string> body = (this->*answer)(request.body);
    if (body.ok()) return {200, *std::move(body), "application/json"};
    // The scheduler drops the body of such a reply, so the cause must be in our log.
    LogWarn("{}: {}", path, Message(body.status()));
    return {absl::IsUnavailable(body.status()) ? 503 : 400, EncodeOutcome(body.status()),
            "application/json"};
  }
  return AnswerProbe(request, {[this] { return Ready(); }})
      .value_or(HttpReply{.code = 404, .body = "try /filter, /prioritize, /bind or /preempt\n"});
}

absl::StatusOr<std::string> Extender::AnswerFilter(const std::string& body) {
  BERTH_ASSIGN_OR_RETURN(const NodesRequest request, DecodeNodesRequest(body));
  if (const absl::Status ready = Ready(); !ready.ok()) return EncodeOutcome(ready);
  const absl::StatusOr<Filtered> filtered = Filter(state_, request.pod, request.names);
  if (!filtered.ok()) return EncodeOutcome(filtered.status());
  if (filtered->passed.empty()) {
    std::set<Refusal::Code> codes;
    for (const Selection::Refused& refused : filtered->refused) codes.insert(refused.refusal.code);
    for (const Refusal::Code code : codes) counters_.refusals(std::string(CodeName(code)));
  }
  LogDebug("filter {}/{}: passed {} of {} nodes", request.pod.ns, request.pod.name,
           filtered->passed.size(), request.names.size());
  return EncodeFiltered(request, *filtered);
}

absl::StatusOr<std::string> Extender::AnswerPrioritize(const std::string& body) {
  BERTH_ASSIGN_OR_RETURN(const NodesRequest request, DecodeNodesRequest(body));
  BERTH_RETURN_IF_ERROR(Ready());
  return EncodeScores(request, Prioritize(state_, request.pod, request.names));
}

absl::StatusOr<std::string> Extender::AnswerBind(const std::string& body) {
  BERTH_ASSIGN_OR_RETURN(const BindRequest request, DecodeBindRequest(body));
  const absl::Status ready = Ready();
  return EncodeOutcome(ready.ok() ? binder_.Bind(request) : ready);
}

absl::StatusOr<std::string> Extender::AnswerPreempt(const std::string& body) {
  BERTH_ASSIGN_OR_RETURN(PreemptRequest request, DecodePreemptRequest(body));
  BERTH_RETURN_IF_ERROR(Ready());
  return EncodeVictims(Preempt(state_, request.pod, std::move(request.proposals)));
}

absl::StatusOr<HttpOptions> VerbServerOptions(std::string_view listen, const TlsFiles& tls) {
  BERTH_ASSIGN_OR_RETURN(const Endpoint endpoint, Within("--listen", ParseEndpoint(listen)));
  const int given = !tls.certificate.empty() + !tls.key.empty() + !tls.client_ca.empty();
  if (given != 0 && given != 3) {
    return Invalid("mutual TLS needs all of --tls-cert, --tls-key and --tls-client-ca");
  }
  if (given == 0 && !endpoint.IsLoopback()) {
    return Invalid(fmt::format(
        "--listen {} is not a loopback address, and whoever reaches it can bind pods; set "
        "--tls-cert, --tls-key and --tls-client-ca for mutual TLS",
        listen));
  }
  return HttpOptions{.listen = endpoint,
                     .tls = tls,
                     .max_body_bytes = kMaxRequestBytes,
                     // Each may need one more to the API server, and cpp-httplib cannot use a
                     // descriptor past 1023.
                     .max_connections = 400,
                     // Go closes an idle connection after 90 s, and does not resend a POST that
                     // meets our closing it.
                     .idle_timeout = std::chrono::minutes(2)};
}

}  // namespace berth::extender
