#include "extender/webhook/certificate_keeper.h"

#include "absl/strings/escaping.h"
#include "kube/objects/json_patch.h"
#include "support/log.h"

namespace berth::webhook {

absl::StatusOr<TlsIdentity> CertificateKeeper::Issue(const std::string& host, WallTime now) {
  return MakeCertificate(host, now - std::chrono::days(1), now + kLifetime);
}

CertificateKeeper::CertificateKeeper(kube::Api& api, const std::string& configuration,
                                     std::string host, HttpServer& server, std::string certificate,
                                     WallTime now)
    : api_(api),
      name_(configuration),
      host_(std::move(host)),
      server_(server),
      issued_(now),
      presented_(std::move(certificate)),
      watch_(api,
             {.path = std::string(kConfigurationsPath),
              .field_selector = "metadata.name=" + configuration,
              .max_backoff = std::chrono::seconds(2)},
             Handlers()) {}

kube::WatchHandlers CertificateKeeper::Handlers() {
  const auto put = [this](Json object) {
    Stored stored{object["metadata"]["resourceVersion"].String()};
    for (const Json webhook : object["webhooks"])
      absl::Base64Unescape(webhook["clientConfig"]["caBundle"].String(),
                           &stored.bundles.emplace_back());
    const std::lock_guard lock(mutex_);
    stored_ = std::move(stored);
  };
  const auto forget = [put] { put(Json()); };
  return {.begin_list = forget, .put = put, .remove = [forget](Json) { forget(); }};
}

bool CertificateKeeper::Stored::Trusts(const std::string& certificate) const {
  return !bundles.empty() && std::ranges::all_of(bundles, [&](const std::string& bundle) {
    return bundle.find(certificate) != std::string::npos;
  });
}

bool CertificateKeeper::IsTrusted() const {
  const std::lock_guard lock(mutex_);
  return stored_.Trusts(presented_);
}

absl::Status CertificateKeeper::Publish(const Stored& stored, const std::string& certificate,
                                        WallTime now, const std::stop_token& stop) {
  kube::JsonPatch patch;
  // With the version, the write fails if another replica has added its certificate meanwhile.
  patch.SetText("/metadata", "resourceVersion", stored.version);
  for (std::size_t at = 0; at < stored.bundles.size(); ++at) {
    patch.SetText(fmt::format("/webhooks/{}/clientConfig", at), "caBundle",
                  absl::Base64Escape(AddToBundle(stored.bundles[at], certificate, now)));
  }
  const absl::Status status =
      api_.Call({.method = "PATCH",
                 .path = fmt::format("{}/{}", kConfigurationsPath, kube::UrlEscape(name_)),
                 .body = patch.Encode(),
                 .content_type = kube::kJsonPatch,
                 .stop = stop})
          .status();
  // After a conflict the watch brings the newer version, and the next step tries again.
  return absl::IsAborted(status) ? absl::OkStatus() : status;
}

absl::Status CertificateKeeper::Step(WallTime now, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const Stored stored = stored_;
  const std::string presented = presented_;
  lock.unlock();
  if (stored.bundles.empty()) {
    if (!watch_.in_sync()) return absl::OkStatus();  // The watch logs its own faults.
    return absl::NotFoundError("there is no MutatingWebhookConfiguration " + name_);
  }
  if (!stored.Trusts(presented)) return Publish(stored, presented, now, stop);

  // A clock that was far ahead has made a certificate that is not valid yet.
  if (!successor_ && (now >= issued_ + kRotateAfter || now < issued_ - std::chrono::hours(1))) {
    BERTH_ASSIGN_OR_RETURN(TlsIdentity identity, Issue(host_, now));
    successor_ = {std::move(identity)};
    issued_ = now;
  }
  if (!successor_) return absl::OkStatus();
  if (!stored.Trusts(successor_->identity.certificate)) {
    successor_->trusted_since.reset();
    return Publish(stored, successor_->identity.certificate, now, stop);
  }
  if (!successor_->trusted_since) successor_->trusted_since = now;
  if (now < *successor_->trusted_since + kSettleTime) return absl::OkStatus();
  BERTH_RETURN_IF_ERROR(server_.ReplaceIdentity(successor_->identity));
  LogInfo("the webhook presents a new certificate");
  lock.lock();
  presented_ = std::move(successor_->identity.certificate);
  successor_.reset();
  return absl::OkStatus();
}

}  // namespace berth::webhook
