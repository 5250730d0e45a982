#include "extender/webhook/webhook.h"

#include "support/log.h"
#include "support/periodic.h"

namespace berth::webhook {
namespace {

// In the order of Review::Outcome, and then that of a request which is no review.
constexpr const char* kOutcomeNames[] = {"changed", "unchanged", "denied", "malformed"};

}  // namespace

Webhook::Webhook(ReviewSettings settings, Metrics& metrics)
    : settings_(std::move(settings)),
      seconds_(metrics.AddHistogram(
          "berth_webhook_seconds", "Time taken to review a new pod.",
          {"outcome", {std::begin(kOutcomeNames), std::end(kOutcomeNames)}})) {}

absl::StatusOr<std::unique_ptr<Webhook>> Webhook::Start(kube::Api& api,
                                                        const WebhookOptions& options,
                                                        Metrics& metrics) {
  BERTH_ASSIGN_OR_RETURN(const Endpoint listen,
                         Within("--webhook-listen", ParseListenAddress(options.listen)));
  const WallTime now = std::chrono::system_clock::now();
  BERTH_ASSIGN_OR_RETURN(const TlsIdentity identity, CertificateKeeper::Issue(options.host, now));
  std::unique_ptr<Webhook> webhook(new Webhook(options.review, metrics));
  Webhook& self = *webhook;
  // The API server opens a connection for each pod of a burst, and keeps an idle one for 90 s.
  const HttpOptions limits{.listen = listen,
                           .identity = identity,
                           .max_body_bytes = kMaxReviewBytes,
                           .max_bytes_of_all_bodies = 8 * kMaxReviewBytes,
                           .max_connections = 512,
                           .idle_timeout = std::chrono::minutes(2)};
  BERTH_ASSIGN_OR_RETURN(self.server_, HttpServer::Start(limits, [&self](HttpRequest request) {
                           return self.Handle(std::move(request));
                         }));
  self.keeper_ = std::make_unique<CertificateKeeper>(api, options.configuration, options.host,
                                                     *self.server_, identity.certificate, now);
  self.keeper_thread_ =
      std::jthread([&self](const std::stop_token& stop) { self.KeepCertificate(stop); });
  metrics.AddGauges([&self] {
    return std::vector<Gauge>{{"berth_webhook_trusted",
                               "1 if the webhook's configuration has this replica's certificate.",
                               {{{}, self.keeper_->IsTrusted() ? 1.0 : 0.0}}}};
  });
  return webhook;
}

void Webhook::KeepCertificate(const std::stop_token& stop) {
  absl::Status last;
  // Until the certificate is trusted, pods pass unchanged, so that is not left waiting.
  const auto pause = [&] {
    return std::chrono::milliseconds(!last.ok() ? 2000 : keeper_->IsTrusted() ? 500 : 100);
  };
  while (SleepFor(pause(), stop)) {
    const absl::Status status = keeper_->Step(std::chrono::system_clock::now(), stop);
    if (std::exchange(last, status) != status && !status.ok() && !stop.stop_requested())
      LogWarn("the API server may not trust the webhook, and create pods unchanged: {}",
              Message(status));
  }
}

HttpReply Webhook::Handle(HttpRequest request) {
  if (request.method != "POST" || request.path != "/mutate")
    return {.code = 404, .body = "try POST /mutate\n"};
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(review_mutex_);
  absl::StatusOr<Review> review = ReviewPod(std::move(request.body), settings_);
  lock.unlock();
  seconds_(review.ok() ? kOutcomeNames[static_cast<int>(review->outcome)] : "malformed",
           std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  if (!review.ok()) return {.code = 400, .body = Message(review.status()) + "\n"};
  return {.body = std::move(review->reply), .content_type = "application/json"};
}

}  // namespace berth::webhook
