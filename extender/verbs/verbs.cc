#include "extender/verbs/verbs.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "extender/verbs/replies.h"
#include "support/log.h"

namespace berth::extender {
namespace {

constexpr int kTopScore = 10;
// One pod can have thousands of misspelt annotations.
constexpr std::size_t kMaxWarningsForOnePod = 16;

// Scores that lie closer together than this are not stretched over the whole range, since a small
// difference would then outvote the scheduler's own spreading. For `pack`, small differences count.
constexpr double LeastScoreRange(Strategy strategy) {
  return strategy == Strategy::kPack ? 0.05 : 0.25;
}

// Maps the ratings onto the scheduler's scale. The best node gets 10, and one that refuses gets 0.
std::vector<int> ToScores(std::span<const Rating> ratings, Strategy strategy) {
  double best = 0;
  double worst = 1;
  for (const Rating& rating : ratings) {
    if (rating.refusal) continue;
    best = std::max(best, rating.score);
    worst = std::min(worst, rating.score);
  }
  const double range = std::max(best - worst, LeastScoreRange(strategy));
  std::vector<int> scores;
  scores.reserve(ratings.size());
  for (const Rating& rating : ratings) {
    const double behind = rating.refusal ? 1 : (best - rating.score) / range;
    scores.push_back(static_cast<int>(std::lround(kTopScore * (1 - behind))));
  }
  return scores;
}

}  // namespace

Verbs::Verbs(kube::Api& api, Cache& cache, Watches& watches, const Counters& counters,
             const BindTiming& timing, std::function<void()> on_scheduling)
    : cache_(cache),
      watches_(watches),
      counters_(counters),
      on_scheduling_(std::move(on_scheduling)),
      spec_events_(api, "berth-extender"),
      binder_(api, cache, watches, spec_events_, counters, timing) {}

std::optional<HttpReply> Verbs::Answer(const HttpRequest& request) {
  static constexpr std::pair<std::string_view, decltype(&Verbs::Filter)> kVerbs[] = {
      {"/filter", &Verbs::Filter},
      {"/prioritize", &Verbs::Prioritize},
      {"/bind", &Verbs::Bind},
      {"/preempt", &Verbs::Preempt}};
  for (const auto& [path, answer] : kVerbs) {
    if (request.path != path) continue;
    if (request.method != "POST") return HttpReply{.code = 405, .body = "the verbs take POST\n"};
    const Stopwatch stopwatch(counters_.verb_seconds, std::string(path.substr(1)));
    absl::StatusOr<std::string> body = (this->*answer)(request.body);
    if (body.ok()) return HttpReply{200, *std::move(body), "application/json"};
    // The scheduler drops the body of such a reply, so the cause must be in the log.
    LogWarn("{}: {}", path, Message(body.status()));
    return HttpReply{absl::IsUnavailable(body.status()) ? 503 : 400, EncodeOutcome(body.status()),
                     "application/json"};
  }
  return std::nullopt;
}

absl::StatusOr<std::string> Verbs::Filter(const std::string& body) {
  BERTH_ASSIGN_OR_RETURN(const NodesRequest request, DecodeNodesRequest(body));
  if (const absl::Status ready = watches_.Listed(); !ready.ok()) return EncodeOutcome(ready);
  on_scheduling_();
  RecordWarnings(request.pod);
  const absl::StatusOr<Filtered> filtered =
      cache_.Filter(request.pod, request.needs, request.names);
  if (!filtered.ok()) return EncodeOutcome(filtered.status());
  if (filtered->passed.empty()) {
    std::set<Refusal::Code> codes;
    for (const Filtered::Refused& refused : filtered->refused) codes.insert(refused.refusal.code);
    for (const Refusal::Code code : codes) counters_.refusals(std::string(CodeName(code)));
  }
  LogDebug("filter {}/{}: passed {} of {} nodes", request.pod.ns, request.pod.name,
           filtered->passed.size(), request.names.size());
  return EncodeFiltered(request, *filtered);
}

void Verbs::RecordWarnings(const kube::Pod& pod) {
  if (pod.warnings.empty() || !cache_.MarkWarned(pod)) return;
  for (std::size_t i = 0; i < std::min(pod.warnings.size(), kMaxWarningsForOnePod); ++i) {
    spec_events_.Record({.subject = kube::Event::OnPod(pod.ns, pod.name, pod.uid),
                         .reason = pod.warnings[i].reason,
                         .message = pod.warnings[i].message});
  }
}

absl::StatusOr<std::string> Verbs::Prioritize(const std::string& body) {
  BERTH_ASSIGN_OR_RETURN(const NodesRequest request, DecodeNodesRequest(body));
  BERTH_RETURN_IF_ERROR(watches_.Listed());
  return EncodeScores(request,
                      ToScores(cache_.Rate(request.pod, request.names), cache_.policy().strategy));
}

absl::StatusOr<std::string> Verbs::Bind(const std::string& body) {
  BERTH_ASSIGN_OR_RETURN(const BindRequest request, DecodeBindRequest(body));
  if (const absl::Status ready = watches_.Listed(); !ready.ok()) return EncodeOutcome(ready);
  on_scheduling_();
  return EncodeOutcome(binder_.Bind(request));
}

absl::StatusOr<std::string> Verbs::Preempt(const std::string& body) {
  BERTH_ASSIGN_OR_RETURN(PreemptRequest request, DecodePreemptRequest(body));
  BERTH_RETURN_IF_ERROR(watches_.Listed());
  on_scheduling_();
  return EncodeVictims(cache_.Preempt(request.pod, std::move(request.needs), request.proposals));
}

absl::StatusOr<HttpOptions> VerbServerOptions(std::string_view listen, const TlsFiles& tls) {
  BERTH_ASSIGN_OR_RETURN(const Endpoint endpoint, Within("--listen", ParseListenAddress(listen)));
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
