// The mutating admission webhook: its HTTPS server, and the thread that keeps its certificate. It
// shares the extender's process and nothing else, so that neither can hold up the other.
#pragma once

#include <memory>
#include <thread>

#include "extender/webhook/certificate_keeper.h"
#include "extender/webhook/review.h"
#include "support/metrics.h"

namespace berth::webhook {

// The API server accepts 3 MiB of an object, and puts it in an envelope.
inline constexpr std::size_t kMaxReviewBytes = 4 << 20;

struct WebhookOptions {
  std::string listen;         // HOST:PORT
  std::string configuration;  // The name of the MutatingWebhookConfiguration.
  std::string host;           // The DNS name by which the API server calls.
  ReviewSettings review;
};

// Serves until it is destroyed. Thread-safe.
class Webhook {
 public:
  // `api` must outlive the webhook, and `metrics` must not be rendered after its end.
  static absl::StatusOr<std::unique_ptr<Webhook>> Start(kube::Api& api,
                                                        const WebhookOptions& options,
                                                        Metrics& metrics);
  int port() const { return server_->port(); }

 private:
  Webhook(ReviewSettings settings, Metrics& metrics);
  HttpReply Handle(HttpRequest request);
  void KeepCertificate(const std::stop_token& stop);

  const ReviewSettings settings_;
  const Histogram seconds_;
  // A parsed body takes many times its size, so only one is parsed at a time.
  std::mutex review_mutex_;
  std::unique_ptr<HttpServer> server_;
  std::unique_ptr<CertificateKeeper> keeper_;
  std::jthread keeper_thread_;
};

}  // namespace berth::webhook
