// Gives one replica of the webhook a certificate that the API server trusts, and rotates it.
//
// Each replica has a key of its own, which never leaves its memory, so there is no Secret and no
// authority to protect. The replica adds its certificate to the caBundle of the
// MutatingWebhookConfiguration, beside those of the others, and puts it back if it is removed.
#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "extender/webhook/certificate.h"
#include "kube/api/list_watch.h"

namespace berth::webhook {

inline constexpr std::string_view kConfigurationsPath =
    "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";

// Only one thread may call Step(). The other methods are thread-safe.
class CertificateKeeper {
 public:
  static constexpr std::chrono::days kLifetime{30};
  static constexpr std::chrono::days kRotateAfter{20};
  // How long every API server gets to learn of a new certificate, before it is presented.
  static constexpr std::chrono::minutes kSettleTime{1};

  // Makes a certificate for `host` that is valid from before `now`, since clocks differ.
  static absl::StatusOr<TlsIdentity> Issue(const std::string& host, WallTime now);

  // `server` presents `certificate`, which was issued at `now`. It and `api` must outlive this.
  CertificateKeeper(kube::Api& api, const std::string& configuration, std::string host,
                    HttpServer& server, std::string certificate, WallTime now);

  // Does whatever is due. It asks the API server only if there is something to write.
  absl::Status Step(WallTime now, const std::stop_token& stop);
  // Whether the configuration trusts the certificate that the server presents.
  bool IsTrusted() const;

 private:
  // What the watch has last shown of the configuration.
  struct Stored {
    std::string version;
    std::vector<std::string> bundles;  // One for each webhook, as PEM text.

    bool Trusts(const std::string& certificate) const;
  };
  struct Successor {
    TlsIdentity identity;
    std::optional<WallTime> trusted_since;
  };

  kube::WatchHandlers Handlers();
  absl::Status Publish(const Stored& stored, const std::string& certificate, WallTime now,
                       const std::stop_token& stop);

  kube::Api& api_;
  const std::string name_;
  const std::string host_;
  HttpServer& server_;
  WallTime issued_;
  std::optional<Successor> successor_;

  mutable std::mutex mutex_;  // Guards the next two.
  std::string presented_;
  Stored stored_;
  kube::ListWatch watch_;
};

}  // namespace berth::webhook
